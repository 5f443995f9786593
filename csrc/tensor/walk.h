// The order in which to cover two strided views: long rows, in tiles that suit the cache.
#pragma once

#include <functional>

#include "tensor/tensor.h"

namespace tdx {

// `count` elements in one dimension of both tensors. Steps are in bytes.
struct Row {
  const std::byte* source;
  int64_t source_step;
  std::byte* target;
  int64_t target_step;
  int64_t count;
};

// Evenly spaced rows. A pitch is the bytes from one row to the next.
struct Tile {
  Row first;
  int64_t rows = 1, source_pitch = 0, target_pitch = 0;

  Row row(int64_t index) const {
    return {first.source + index * source_pitch, first.source_step, first.target + index * target_pitch,
            first.target_step, first.count};
  }
};

// A tile that reads across the source's rows has at most this many elements, so that it stays in the first cache.
inline constexpr int64_t kTileElements = 4096;

// Calls `body(begin, end)` for ranges that together cover [0, count), on whichever threads it has.
using ForRanges = void (*)(int64_t count, const std::function<void(int64_t, int64_t)>& body);

// These cover two host tensors of the same shape, in no particular order.
void for_each_tile(const Tensor& source, const Tensor& target, const std::function<void(const Tile&)>& visit,
                   ForRanges for_ranges = nullptr);
void for_each_row(const Tensor& source, const Tensor& target, const std::function<void(const Row&)>& visit);

}  // namespace tdx
