#include "support/cpu.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

#include "support/errors.h"

namespace tdx {
namespace {

// Highway forgets a limit whenever it is asked for the supported targets, so it is asked once.
int64_t allowed_targets = 0;

}  // namespace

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
  allowed_targets = hwy::SupportedTargets();
  hwy::GetChosenTarget().Update(allowed_targets);
}

std::string simd_target() {
  const int64_t targets = allowed_targets & HWY_TARGETS;
  return hwy::TargetName(targets & -targets);
}

}  // namespace tdx
