// Spectrograms and log-mels as a transform of items.
#pragma once

#include "features/options.h"
#include "item/transform.h"

namespace tdx::features {

// `name` and `arguments` are the public call, which has checked the options.
TransformPtr spectral_transform(std::string name, const Item& arguments, const SpectralOptions& options);

}  // namespace tdx::features
