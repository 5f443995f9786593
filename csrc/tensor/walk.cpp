#include "tensor/walk.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "support/errors.h"

namespace tdx {
namespace {

struct Axis {
  int64_t size, source_step, target_step;
};

using Visit = std::function<void(const Tile&)>;

// The last two axes are covered in tiles, and any others in plain loops around them.
class Walk {
 public:
  Walk(const Tensor& source, const Tensor& target) : source_(source.data()), target_(target.data()) {
    const int64_t source_width = size_of(source.dtype()), target_width = size_of(target.dtype());
    for (int64_t dim = 0; dim < source.ndim(); ++dim) {
      if (source.shape()[dim] == 1) continue;
      axes_[count_++] = {source.shape()[dim], source.strides()[dim] * source_width,
                         target.strides()[dim] * target_width};
    }
    if (count_ > 1) order_axes();
    if (count_ == 0) axes_[count_++] = {1, source_width, target_width};
    if (count_ > 1) {
      choose_tiles();
    } else {
      axes_[count_++] = std::exchange(axes_[0], {1, 0, 0});
    }
  }

  void run(const Visit& visit) const { run({axes_.data(), count_}, source_, target_, visit); }

  // Shares out the target's outermost long axis, so that threads write far apart and get even parts.
  void run(const Visit& visit, ForRanges for_ranges) const {
    const auto merit = [](const Axis& axis) { return std::pair(std::min<int64_t>(axis.size, 16), axis.target_step); };
    const size_t split = std::ranges::max_element(axes_.begin(), axes_.begin() + count_, {}, merit) - axes_.begin();
    const Axis whole = axes_[split];
    const int64_t unit = whole.size >= 1024 ? 64 : 1;  // parts stay as aligned as the whole
    const auto run_part = [=, this, &visit](int64_t begin, int64_t end) {
      std::array<Axis, kMaxDimensions> part;
      std::copy_n(axes_.begin(), count_, part.begin());
      const int64_t start = begin * unit;
      part[split].size = std::min(end * unit, whole.size) - start;
      run({part.data(), count_}, source_ + start * whole.source_step, target_ + start * whole.target_step, visit);
    };
    for_ranges((whole.size - 1) / unit + 1, std::cref(run_part));
  }

 private:
  // A row shorter than this costs more to start than to copy with strides.
  static constexpr int64_t kShortRow = 8;
  static constexpr int64_t kTileRows = 64;

  std::span<Axis> axes() { return {axes_.data(), count_}; }

  // Follows the target's memory, and joins neighbours that both tensors lay out end to end.
  void order_axes() {
    std::ranges::sort(axes(), std::greater(), &Axis::target_step);
    size_t last = 0;
    for (const Axis axis : axes().subspan(1)) {
      Axis& outer = axes_[last];
      if (outer.source_step == axis.size * axis.source_step && outer.target_step == axis.size * axis.target_step) {
        outer = {outer.size * axis.size, axis.source_step, axis.target_step};
      } else {
        axes_[++last] = axis;
      }
    }
    count_ = last + 1;
  }

  void choose_tiles() {
    Axis &inner = axes_[count_ - 1], &outer = axes_[count_ - 2];
    const std::span<Axis> others = axes().first(count_ - 1);
    const auto make_outer = [&](auto axis) { std::rotate(axis, axis + 1, others.end()); };
    const auto densest = std::ranges::min_element(
        others, {}, [](const Axis& axis) { return axis.source_step == 0 ? INT64_MAX : axis.source_step; });
    const bool transposes = densest->source_step != 0 && densest->source_step < inner.source_step;
    if (transposes) make_outer(densest);

    const bool is_short = inner.size < kShortRow;
    if (is_short && outer.size < kShortRow) make_outer(std::ranges::max_element(others, {}, &Axis::size));
    const bool swaps = is_short && outer.size > inner.size;
    if (swaps) std::swap(inner, outer);
    if (!transposes && !swaps) return;
    tile_rows_ = std::min(outer.size, kTileRows);
    tile_length_ = kTileElements / tile_rows_ / 16 * 16;
  }

  void run(std::span<const Axis> axes, const std::byte* source, std::byte* target, const Visit& visit) const {
    const Axis outer = axes[0], inner = axes[1];
    if (axes.size() > 2) {
      for (int64_t index = 0; index < outer.size; ++index) {
        run(axes.subspan(1), source + index * outer.source_step, target + index * outer.target_step, visit);
      }
      return;
    }
    for (int64_t top = 0, rows = 0; top < outer.size; top += rows) {
      rows = std::min(tile_rows_, outer.size - top);
      for (int64_t left = 0, length = 0; left < inner.size; left += length) {
        length = std::min(tile_length_, inner.size - left);
        const Row first{source + top * outer.source_step + left * inner.source_step, inner.source_step,
                        target + top * outer.target_step + left * inner.target_step, inner.target_step, length};
        visit({first, rows, outer.source_step, outer.target_step});
      }
    }
  }

  const std::byte* source_;
  std::byte* target_;
  int64_t tile_rows_ = INT64_MAX, tile_length_ = INT64_MAX;
  size_t count_ = 0;
  std::array<Axis, kMaxDimensions> axes_;
};

}  // namespace

void for_each_tile(const Tensor& source, const Tensor& target, const Visit& visit, ForRanges for_ranges) {
  if (source.shape() != target.shape()) {
    throw ValueError("cannot copy shape ", to_string(source.shape()), " into shape ", to_string(target.shape()));
  }
  if (std::ranges::count(source.shape(), 0) > 0) return;
  const Walk walk(source, target);
  if (for_ranges) {
    walk.run(visit, for_ranges);
  } else {
    walk.run(visit);
  }
}

void for_each_row(const Tensor& source, const Tensor& target, const std::function<void(const Row&)>& visit) {
  for_each_tile(source, target, [&](const Tile& tile) {
    for (int64_t index = 0; index < tile.rows; ++index) visit(tile.row(index));
  });
}

}  // namespace tdx
