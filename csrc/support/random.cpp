#include "support/random.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

namespace tdx {

uint64_t hash_text(std::string_view text, uint64_t seed) {
  seed = derive(seed, text.size());
  for (size_t start = 0; start < text.size(); start += 8) {
    uint64_t word = 0;
    std::memcpy(&word, text.data() + start, std::min<size_t>(8, text.size() - start));
    seed = scramble(seed + word);
  }
  return seed;
}

uint64_t fresh_seed() {
  std::random_device device("/dev/urandom");  // the default is an instruction that can take 20 microseconds
  return (static_cast<uint64_t>(device()) << 32 | device()) >> 11;
}

// A Feistel network permutes the next power of four; values past the end are sent through it again. Halves are
// joined by addition, since exclusive or yields only even permutations, and narrow halves need more rounds to mix.
int64_t permuted(int64_t position, int64_t size, uint64_t seed) {
  const int half = std::max(2, static_cast<int>(std::bit_width(static_cast<uint64_t>(size - 1)) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  const uint64_t rounds = half <= 4 ? 16 : 6;
  auto value = static_cast<uint64_t>(position);
  do {
    uint64_t left = value >> half, right = value & mask;
    for (uint64_t round = 0; round < rounds; ++round) {
      const uint64_t sum = (left + scramble(seed + (round << 32 | right) * kGoldenRatio)) & mask;
      left = right;
      right = sum;
    }
    value = left << half | right;
  } while (value >= static_cast<uint64_t>(size));
  return static_cast<int64_t>(value);
}

}  // namespace tdx
