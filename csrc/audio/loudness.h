// Loudness as ITU-R BS.1770 defines it.
#pragma once

#include "tensor/tensor.h"

namespace tdx::audio {

// Integrated and gated, in LUFS. Silence gives minus infinity.
double loudness(const Tensor& wave, double sample_rate);

}  // namespace tdx::audio
