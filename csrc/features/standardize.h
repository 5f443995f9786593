// Mean and variance normalization for each clip.
#pragma once

#include "item/transform.h"

namespace tdx::features {

// Each bin by itself, over the clip's own frames. Padding becomes zero.
TransformPtr standardize_features(Call call, std::string key, bool variance);

}  // namespace tdx::features
