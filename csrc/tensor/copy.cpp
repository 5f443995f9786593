#include "tensor/copy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "support/errors.h"

namespace tdx {
namespace {

struct Axis {
  int64_t size, source_step, target_step;
};

using Visit = std::function<void(const Row&)>;

// How to cover a pair of tensors: the last two axes in tiles, and any others in plain loops around them.
class Walk {
 public:
  Walk(const Tensor& source, const Tensor& target) {
    for (int64_t dim = 0; dim < source.ndim(); ++dim) {
      if (source.shape()[dim] == 1) continue;
      axes_[count_++] = {source.shape()[dim], source.strides()[dim] * size_of(source.dtype()),
                         target.strides()[dim] * size_of(target.dtype())};
    }
    std::ranges::sort(axes(), std::greater(), &Axis::target_step);
    merge_axes();
    if (count_ > 1) choose_tiles();
  }

  void run(const std::byte* source, std::byte* target, const Visit& visit, size_t depth = 0) const {
    const Axis& axis = axes_[depth];
    if (count_ == 1) return visit({source, axis.source_step, target, axis.target_step, axis.size});
    if (depth + 2 == count_) return run_tiles(source, target, visit);
    for (int64_t index = 0; index < axis.size; ++index) {
      run(source + index * axis.source_step, target + index * axis.target_step, visit, depth + 1);
    }
  }

 private:
  // A row shorter than this costs more to start than to copy with strides.
  static constexpr int64_t kShortRow = 12;
  // A tile has about this many elements, so that it stays in the first cache while its rows are visited.
  static constexpr int64_t kTileElements = 4096, kTileRows = 32;

  std::span<Axis> axes() { return {axes_.data(), count_}; }

  // Joins neighbours that both tensors lay out end to end.
  void merge_axes() {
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
    if (is_short && outer.size > inner.size) std::swap(inner, outer);
    tile_length_ = transposes || is_short ? kTileElements / std::min(outer.size, kTileRows) : inner.size;
  }

  void run_tiles(const std::byte* source, std::byte* target, const Visit& visit) const {
    const Axis inner = axes_[count_ - 1], outer = axes_[count_ - 2];
    for (int64_t top = 0; top < outer.size; top += kTileRows) {
      for (int64_t left = 0; left < inner.size; left += tile_length_) {
        for (int64_t row = top; row < std::min(top + kTileRows, outer.size); ++row) {
          visit({source + row * outer.source_step + left * inner.source_step, inner.source_step,
                 target + row * outer.target_step + left * inner.target_step, inner.target_step,
                 std::min(tile_length_, inner.size - left)});
        }
      }
    }
  }

  std::array<Axis, kMaxDimensions> axes_;
  size_t count_ = 0;
  int64_t tile_length_ = 0;
};

template <int64_t kWidth>
void copy_row(const Row& row) {
  auto [source, source_step, target, target_step, count] = row;
  if (source_step == kWidth && target_step == kWidth) return void(std::memcpy(target, source, count * kWidth));
  if (source_step == 0 && target_step == kWidth) {
    constexpr int64_t kLine = 64;
    std::byte line[kLine];
    for (int64_t at = 0; at < kLine; at += kWidth) std::memcpy(line + at, source, kWidth);
    for (; count >= kLine / kWidth; count -= kLine / kWidth, target += kLine) std::memcpy(target, line, kLine);
  }
#pragma GCC unroll 8
  for (int64_t i = 0; i < count; ++i) std::memcpy(target + i * target_step, source + i * source_step, kWidth);
}

}  // namespace

void for_each_row(const Tensor& source, const Tensor& target, const Visit& visit) {
  if (source.shape() != target.shape()) {
    throw ValueError("cannot copy shape ", to_string(source.shape()), " into shape ", to_string(target.shape()));
  }
  const int64_t count = source.numel();
  if (count == 0) return;
  if (source.is_contiguous() && target.is_contiguous()) {
    return visit({source.data(), size_of(source.dtype()), target.data(), size_of(target.dtype()), count});
  }
  Walk(source, target).run(source.data(), target.data(), visit);
}

RowCopier row_copier(DType dtype) {
  switch (size_of(dtype)) {
    case 1:
      return copy_row<1>;
    case 2:
      return copy_row<2>;
    case 4:
      return copy_row<4>;
    case 8:
      return copy_row<8>;
    default:
      return copy_row<16>;
  }
}

void copy_elements(const Tensor& source, const Tensor& target) {
  if (source.dtype() != target.dtype()) throw TypeError("cannot copy ", source.dtype(), " into ", target.dtype());
  for_each_row(source, target, row_copier(source.dtype()));
}

}  // namespace tdx
