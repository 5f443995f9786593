// From samples to features in one sweep. Each vector lane takes one frame through the window, the FFT, the levels, the
// mel bands and the log, so that nothing in between leaves the cache.
#pragma once

#include "features/fft_plan.h"
#include "features/framing.h"

namespace tdx::features {

// Fills the dense float32 `target`, [frames, bins or bands], from the wave's first frame on.
void compute_features(const SpectralOptions& options, const FftPlan& plan, const PaddedWave& wave,
                      const Tensor& target);

// Whisper's scaling of natural logs: to base 10, at most 8 below the largest, then (x + 4) / 4.
void scale_as_whisper(const Tensor& logs);

}  // namespace tdx::features
