#include "tensor/assign.h"

#include "support/errors.h"
#include "tensor/cast.h"
#include "tensor/cast_kernels.h"
#include "tensor/copy.h"
#include "tensor/views.h"

namespace tdx {

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto starts_before_end = [](const Tensor& first, const Tensor& second) {
    return std::less()(first.address(),
                       second.address() + bytes_spanned(second.shape(), second.strides(), second.dtype()));
  };
  return a.device() == b.device() && starts_before_end(a, b) && starts_before_end(b, a);
}

void require_writable(const Tensor& target) {
  if (target.storage()->read_only) throw ValueError("cannot write to a read-only tensor");
  for (int64_t dim = 0; dim < target.ndim(); ++dim) {
    if (target.strides()[dim] == 0 && target.shape()[dim] > 1 && target.numel() > 0) {
      throw ValueError("cannot write to a tensor whose elements share memory: dimension ", dim, " has stride 0");
    }
  }
}

void assign(const Tensor& target, const Tensor& source, ForRanges for_ranges) {
  require_writable(target);
  const bool broadcasts = source.shape() != target.shape();
  if (may_overlap(target, source)) {
    const bool is_same = !broadcasts && source.address() == target.address() && source.dtype() == target.dtype() &&
                         source.strides() == target.strides();
    if (is_same) return;
    if (source.numel() > 0) return assign(target, source.clone(), for_ranges);
  }
  if (!broadcasts) return cast_elements(source, target, for_ranges);
  if (source.dtype() != target.dtype() && source.numel() < target.numel()) {
    // Each element is cast once, not once for each place that it goes to.
    const Tensor cast = Tensor::empty(source.shape(), target.dtype());
    assign(cast, source, for_ranges);
    return assign(target, cast, for_ranges);
  }
  cast_elements(broadcast_to(source, target.shape()), target, for_ranges);
}

void fill(const Tensor& target, bool value, ForRanges for_ranges) {
  std::byte element[16];
  cast_kernel(DType::bool_, target.dtype())(reinterpret_cast<const std::byte*>(&value), element, 1);
  const TileCopier copy = tile_copier(target.dtype());
  const auto fill_tile = [&](const Tile& tile) {
    copy({{element, 0, tile.first.target, tile.first.target_step, tile.first.count}, tile.rows, 0, tile.target_pitch});
  };
  for_each_tile(target, target, fill_tile, for_ranges);
}

}  // namespace tdx
