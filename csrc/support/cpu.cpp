#include "support/cpu.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

#include "support/errors.h"

namespace tdx {

void limit_simd_from_environment() {
  const char* setting = std::getenv("TORCHDATAXX_MAX_SIMD");
  const std::string_view limit = setting ? setting : "avx512";
  // Highway gives better targets lower bits.
  if (limit == "avx2") {
    hwy::DisableTargets(HWY_AVX2 - 1);
  } else if (limit == "baseline") {
    hwy::DisableTargets(HWY_AVX2 | (HWY_AVX2 - 1));
  } else if (limit != "avx512") {
    throw ValueError("TORCHDATAXX_MAX_SIMD must be avx512, avx2 or baseline, not '", limit, "'");
  }
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

std::string simd_target() {
  const int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  return hwy::TargetName(targets & -targets);
}

}  // namespace tdx
