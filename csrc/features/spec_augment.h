// SpecAugment (Park et al., 2019).
#pragma once

#include "item/transform.h"

namespace tdx::features {

// Without a `value`, masks hold the mean.
TransformPtr spec_augment(Call call, std::string key, int64_t freq_masks, int64_t freq_width, int64_t time_masks,
                          int64_t time_width, double time_fraction, std::optional<double> value,
                          std::optional<double> total_time_fraction, int64_t time_warp, double probability);

}  // namespace tdx::features
