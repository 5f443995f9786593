#include "support/permutation.h"

#include <algorithm>
#include <array>
#include <bit>

#include "support/random.h"

namespace tdx {
namespace {

constexpr size_t kLanes = 64;

// A Feistel network permutes the next power of four; values past the end are sent through it again. Halves are
// joined by addition, since exclusive or yields only even permutations, and narrow halves need more rounds to mix.
void permute_lanes(std::span<int64_t> values, int64_t size, uint64_t seed) {
  const int half = std::max(2, static_cast<int>(std::bit_width(static_cast<uint64_t>(size - 1)) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  const uint64_t rounds = half <= 4 ? 16 : 6;
  std::array<int64_t*, kLanes> unsettled;
  size_t count = 0;
  for (int64_t& value : values) unsettled[count++] = &value;
  while (count > 0) {
    const std::span lanes(unsettled.data(), count);
    for (uint64_t round = 0; round < rounds; ++round) {
      for (int64_t* value : lanes) {
        const uint64_t left = static_cast<uint64_t>(*value) >> half, right = static_cast<uint64_t>(*value) & mask;
        const uint64_t sum = (left + scramble(seed + (round << 32 | right) * kGoldenRatio)) & mask;
        *value = static_cast<int64_t>(right << half | sum);
      }
    }
    count = 0;
    for (int64_t* value : lanes) {
      unsettled[count] = value;
      count += *value >= size ? 1 : 0;  // without a branch, which would be mispredicted
    }
  }
}

}  // namespace

void permute(std::span<int64_t> positions, int64_t size, uint64_t seed) {
  for (size_t first = 0; first < positions.size(); first += kLanes)
    permute_lanes(positions.subspan(first, std::min(kLanes, positions.size() - first)), size, seed);
}

}  // namespace tdx
