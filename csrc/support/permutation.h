// Permutations that take constant time and no table, so that a pass over any number of items starts, and resumes, at
// once. Checkpoints depend on these exact values.
#pragma once

#include <cstdint>
#include <span>

namespace tdx {

// Replaces each position with the value there, in the permutation of 0..size-1 that `seed` picks. A few dozen at once
// cost much less each, since the processor overlaps them.
void permute(std::span<int64_t> positions, int64_t size, uint64_t seed);

inline int64_t permuted(int64_t position, int64_t size, uint64_t seed) {
  permute({&position, 1}, size, seed);
  return position;
}

}  // namespace tdx
