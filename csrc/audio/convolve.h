// Convolution with a long filter.
#pragma once

#include <cstdint>
#include <span>

#include "tensor/tensor.h"

namespace tdx::audio {

// Each channel of `wave` convolved with `taps`, as float32 of the same shape. The tap at `origin` has no delay.
Tensor convolve(const Tensor& wave, std::span<const float> taps, int64_t origin);

}  // namespace tdx::audio
