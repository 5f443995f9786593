#include "tensor/assign.h"

#include "support/errors.h"
#include "tensor/cast.h"
#include "tensor/views.h"

namespace tdx {
namespace {

// The target's outermost long dimension, so that threads write far apart and get even shares.
int64_t dim_to_split(const Tensor& target) {
  constexpr int64_t kLong = 16;
  const auto merit = [&](int64_t dim) { return std::pair(std::min(target.size(dim), kLong), target.stride(dim)); };
  int64_t best = 0;
  for (int64_t dim = 1; dim < target.ndim(); ++dim) best = merit(dim) > merit(best) ? dim : best;
  return best;
}

}  // namespace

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
  std::optional<Tensor> expanded;
  if (broadcasts && source.dtype() != target.dtype() && source.numel() < target.numel()) {
    // Each element is cast once, not once for each place that it goes to.
    const Tensor cast = Tensor::empty(source.shape(), target.dtype());
    assign(cast, source, for_ranges);
    expanded = broadcast_to(cast, target.shape());
  } else if (broadcasts) {
    expanded = broadcast_to(source, target.shape());
  }
  const Tensor& values = expanded ? *expanded : source;

  if (!for_ranges || target.ndim() == 0) return cast_elements(values, target);
  const int64_t dim = dim_to_split(target);
  for_ranges(target.size(dim), [&](int64_t begin, int64_t end) {
    cast_elements(values.narrow(dim, begin, end - begin), target.narrow(dim, begin, end - begin));
  });
}

}  // namespace tdx
