// Which vector instructions the kernels may use.
#pragma once

#include <string>

namespace tdx {

// Applies TORCHDATAXX_MAX_SIMD (avx512, avx2 or baseline). Call it before any kernel runs.
void limit_simd_from_environment();

// Highway's name for the instruction set in use.
std::string simd_target();

}  // namespace tdx
