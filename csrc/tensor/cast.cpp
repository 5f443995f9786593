#include "tensor/cast.h"

#include <algorithm>
#include <cstring>

#include "support/errors.h"
#include "tensor/cast_kernels.h"
#include "tensor/copy.h"

namespace tdx {

void cast_elements(const Tensor& source, const Tensor& target) {
  if (source.dtype() == target.dtype()) return copy_elements(source, target);
  const CastKernel cast = cast_kernel(source.dtype(), target.dtype());
  const RowCopier gather = row_copier(source.dtype()), scatter = row_copier(target.dtype());
  const int64_t from = size_of(source.dtype()), to = size_of(target.dtype());

  // The kernels take elements that lie end to end, so others pass through these blocks.
  constexpr int64_t kBlock = 256, kWidest = 16;
  alignas(64) std::byte input[kBlock * kWidest], output[kBlock * kWidest];
  const auto cast_row = [&](const Row& row) {
    const bool gathers = row.source_step != from, scatters = row.target_step != to;
    if (!gathers && !scatters) return cast(row.source, row.target, row.count);
    for (int64_t start = 0; start < row.count; start += kBlock) {
      const int64_t count = std::min(kBlock, row.count - start);
      const std::byte* first_source = row.source + start * row.source_step;
      std::byte* first_target = row.target + start * row.target_step;
      if (gathers) gather({first_source, row.source_step, input, from, count});
      cast(gathers ? input : first_source, scatters ? output : first_target, count);
      if (scatters) scatter({output, to, first_target, row.target_step, count});
    }
  };
  for_each_row(source, target, std::cref(cast_row));
}

Tensor scalar_tensor(double value, DType dtype) {
  const Tensor wide = Tensor::empty({}, DType::float64), scalar = Tensor::empty({}, dtype);
  *wide.data<double>() = value;
  cast_elements(wide, scalar);
  cast_elements(scalar, wide);
  const dlpack::TypeCode code = to_dlpack(dtype).code;
  const bool rounds =
      code == dlpack::TypeCode::floating || code == dlpack::TypeCode::bfloat || code == dlpack::TypeCode::complex;
  if (!rounds && *wide.data<double>() != value) throw ValueError(name_of(dtype), " cannot hold the value ", value);
  return scalar;
}

void fill_bytes(std::byte* target, int64_t count, const Tensor& scalar) {
  if (count == 0) return;
  int64_t filled = size_of(scalar.dtype());
  std::memcpy(target, scalar.data(), filled);
  // Doubles what is filled, up to a block that stays in the cache.
  for (int64_t block = filled; filled < count; filled += block) {
    block = std::min({filled, count - filled, int64_t{16} << 10});
    std::memcpy(target + filled, target, block);
  }
}

}  // namespace tdx
