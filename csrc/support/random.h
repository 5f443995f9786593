// Randomness as a pure function of a seed. Checkpoints depend on these exact values, so nothing here uses the
// standard library's distributions, which differ between platforms.
#pragma once

#include <cstdint>
#include <string_view>

namespace tdx {

// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// Folds whole numbers into a new seed. Their order matters.
template <class... Numbers>
constexpr uint64_t derive(uint64_t seed, Numbers... numbers) {
  ((seed = scramble(scramble(seed + kGoldenRatio) + static_cast<uint64_t>(numbers))), ...);
  return seed;
}

uint64_t hash_text(std::string_view text, uint64_t seed = 0);

// A seed from the operating system, small enough to survive JSON readers that use doubles.
uint64_t fresh_seed();

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t bits() { return scramble(state_ += kGoldenRatio); }
  // From 0 up to, but not including, `count`.
  int64_t below(int64_t count) { return static_cast<int64_t>(scale(static_cast<uint64_t>(count))); }
  // Both bounds included.
  int64_t between(int64_t low, int64_t high) {
    const uint64_t count = static_cast<uint64_t>(high) - static_cast<uint64_t>(low) + 1;
    return static_cast<int64_t>(static_cast<uint64_t>(low) + (count == 0 ? bits() : scale(count)));
  }
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53;
  }

 private:
  uint64_t scale(uint64_t count) { return static_cast<uint64_t>((static_cast<__uint128_t>(bits()) * count) >> 64); }

  uint64_t state_;
};

}  // namespace tdx
