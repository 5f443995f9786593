#include "tensor/cast.h"

#include <algorithm>
#include <cstring>

#include "support/errors.h"
#include "tensor/cast_kernels.h"
#include "tensor/copy.h"

namespace tdx {
namespace {

constexpr int64_t kBufferBytes = 16 << 10;
// The kernels finish a row one element at a time, so shorter rows are joined first.
constexpr int64_t kLongRow = 2048;

// Cuts a tile into parts of at most `limit` elements.
void for_each_part(const Tile& tile, int64_t limit, const auto& visit) {
  const int64_t length = std::min(tile.first.count, limit), rows = limit / length;
  for (int64_t top = 0; top < tile.rows; top += rows) {
    const auto [source, source_step, target, target_step, count] = tile.row(top);
    for (int64_t left = 0; left < count; left += length) {
      const Row first{source + left * source_step, source_step, target + left * target_step, target_step,
                      std::min(length, count - left)};
      visit(Tile{first, std::min(rows, tile.rows - top), tile.source_pitch, tile.target_pitch});
    }
  }
}

}  // namespace

void cast_elements(const Tensor& source, const Tensor& target, ForRanges for_ranges) {
  if (source.dtype() == target.dtype()) return copy_elements(source, target, for_ranges);
  const CastKernel cast = cast_kernel(source.dtype(), target.dtype());
  const TileCopier gather = tile_copier(source.dtype()), scatter = tile_copier(target.dtype());
  const int64_t from = size_of(source.dtype()), to = size_of(target.dtype());

  const auto cast_part = [=](const Tile& part) {
    // The kernels take elements that lie end to end, so others pass through these buffers.
    alignas(64) std::byte input[kBufferBytes], output[kBufferBytes];
    const auto [first, rows, source_pitch, target_pitch] = part;
    const int64_t count = first.count;
    const bool gathers = first.source_step != from || (rows > 1 && source_pitch != count * from);
    const bool scatters = first.target_step != to || (rows > 1 && target_pitch != count * to);
    if (gathers) gather({{first.source, first.source_step, input, from, count}, rows, source_pitch, count * from});
    cast(gathers ? input : first.source, scatters ? output : first.target, rows * count);
    if (scatters) scatter({{output, to, first.target, first.target_step, count}, rows, count * to, target_pitch});
  };
  const auto cast_tile = [=](const Tile& tile) {
    const Row& first = tile.first;
    if (first.source_step == from && first.target_step == to && (tile.rows == 1 || first.count >= kLongRow)) {
      for (int64_t i = 0; i < tile.rows; ++i) cast(tile.row(i).source, tile.row(i).target, first.count);
    } else {
      for_each_part(tile, kBufferBytes / std::max(from, to), cast_part);
    }
  };
  for_each_tile(source, target, std::cref(cast_tile), for_ranges);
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
