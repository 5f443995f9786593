// Resizing features along time.
#pragma once

#include "tensor/tensor.h"

namespace tdx::features {

// Fills `target` from `source` by bicubic interpolation, as torch's `interpolate` does without `align_corners`. Both
// are row-major float32 [frames, bins], with the same bins and at least one frame.
void stretch(const Tensor& source, const Tensor& target);

}  // namespace tdx::features
