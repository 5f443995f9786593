// Spectrograms and log-mels. The FFT is torch's, the one that models were trained with; the rest is native.
#pragma once

#include "features/framing.h"
#include "features/spectrum.h"
#include "item/transform.h"

namespace tdx::features {

// `name` and `arguments` are the public call. `fft` turns the field "frames" into the field "spectrum". `recipe` holds
// the numbers that torchdataxx/features.py works out from a preset.
TransformPtr spectral_transform(std::string name, const Item& arguments, const Item& recipe, TransformPtr fft);

}  // namespace tdx::features
