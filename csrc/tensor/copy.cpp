#include "tensor/copy.h"

#include <cstring>
#include <span>

#include "support/errors.h"

namespace tdx {
namespace {

struct Axis {
  int64_t size, source_step, target_step;
};

// Joins neighbouring dimensions that both tensors lay out end to end.
std::vector<Axis> merged_axes(const Tensor& source, const Tensor& target) {
  std::vector<Axis> axes;
  for (int64_t dim = 0; dim < source.ndim(); ++dim) {
    if (source.size(dim) == 1) continue;
    const Axis axis{source.size(dim), source.stride(dim) * size_of(source.dtype()),
                    target.stride(dim) * size_of(target.dtype())};
    if (!axes.empty() && axes.back().source_step == axis.size * axis.source_step &&
        axes.back().target_step == axis.size * axis.target_step) {
      axes.back() = {axes.back().size * axis.size, axis.source_step, axis.target_step};
    } else {
      axes.push_back(axis);
    }
  }
  return axes;
}

void walk(std::span<const Axis> axes, const std::byte* source, std::byte* target,
          const std::function<void(const Row&)>& visit) {
  const Axis& axis = axes.front();
  if (axes.size() == 1) return visit({source, axis.source_step, target, axis.target_step, axis.size});
  for (int64_t index = 0; index < axis.size; ++index) {
    walk(axes.subspan(1), source + index * axis.source_step, target + index * axis.target_step, visit);
  }
}

template <int64_t kWidth>
void copy_row(const Row& row) {
  const auto [source, source_step, target, target_step, count] = row;
  if (source_step == kWidth && target_step == kWidth) {
    std::memcpy(target, source, count * kWidth);
  } else {
    for (int64_t i = 0; i < count; ++i) std::memcpy(target + i * target_step, source + i * source_step, kWidth);
  }
}

}  // namespace

void for_each_row(const Tensor& source, const Tensor& target, const std::function<void(const Row&)>& visit) {
  if (source.shape() != target.shape()) {
    throw ValueError("cannot copy shape ", to_string(source.shape()), " into shape ", to_string(target.shape()));
  }
  const int64_t count = source.numel();
  if (count == 0) return;
  if (source.is_contiguous() && target.is_contiguous()) {
    return visit({source.data(), size_of(source.dtype()), target.data(), size_of(target.dtype()), count});
  }
  walk(merged_axes(source, target), source.data(), target.data(), visit);
}

void copy_elements(const Tensor& source, const Tensor& target) {
  if (source.dtype() != target.dtype()) throw TypeError("cannot copy ", source.dtype(), " into ", target.dtype());
  switch (size_of(source.dtype())) {
    case 1:
      return for_each_row(source, target, copy_row<1>);
    case 2:
      return for_each_row(source, target, copy_row<2>);
    case 4:
      return for_each_row(source, target, copy_row<4>);
    case 8:
      return for_each_row(source, target, copy_row<8>);
    default:
      return for_each_row(source, target, copy_row<16>);
  }
}

}  // namespace tdx
