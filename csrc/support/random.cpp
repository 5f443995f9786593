#include "support/random.h"

#include <algorithm>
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

}  // namespace tdx
