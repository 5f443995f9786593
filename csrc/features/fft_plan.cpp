#include "features/fft_plan.h"

#include <numbers>

namespace tdx::features {
namespace {

// exp(-2πi part / whole)
Factor turn(int64_t part, int64_t whole) {
  return Factor(
      std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(part % whole) / static_cast<double>(whole)));
}

std::vector<FftPass> passes_for(int64_t size) {
  std::vector<FftPass> passes;
  for (const int64_t radix : {8, 4, 2, 7, 5, 3}) {
    for (; size % radix == 0; size /= radix) {
      FftPass& pass = passes.emplace_back(FftPass{radix, size});
      for (int64_t r = 0; r < radix; ++r) pass.roots.push_back(turn(r, radix));
      for (int64_t j = 0; j < size / radix; ++j) {
        for (int64_t r = 0; r < radix; ++r) pass.twiddles.push_back(turn(j * r, size));
      }
    }
  }
  return passes;
}

bool has_only_small_factors(int64_t size) {
  for (const int64_t prime : {2, 3, 5, 7}) {
    while (size % prime == 0) size /= prime;
  }
  return size == 1;
}

int32_t place_of(int64_t frequency, const std::vector<FftPass>& passes) {
  int64_t place = 0;
  for (const FftPass& pass : passes) {
    place += frequency % pass.radix * (pass.size / pass.radix);
    frequency /= pass.radix;
  }
  return static_cast<int32_t>(place);
}

}  // namespace

FftPlan::FftPlan(int64_t n_fft) : n_fft(n_fft), points(n_fft % 2 == 0 ? n_fft / 2 : n_fft), size(points) {
  for (int64_t k = 0; pairs_samples() && k <= points / 2; ++k) splitting.push_back(turn(k, n_fft));
  if (!has_only_small_factors(points)) {
    for (int64_t k = 0; k < points; ++k) chirp.push_back(turn(k * k, 2 * points));
    size = 2 * points - 1;
    while (!has_only_small_factors(size)) ++size;
  }
  passes = passes_for(size);
  for (int64_t k = 0; k < size; ++k) places.push_back(place_of(k, passes));
}

}  // namespace tdx::features
