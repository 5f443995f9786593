// Where the frames of a clip lie, and what they see beyond its ends.
#pragma once

#include "features/options.h"
#include "tensor/tensor.h"

namespace tdx::features {

// How many frames a wave of that length gives.
int64_t count_frames(const SpectralOptions& options, int64_t samples);

// A 1-D clip, followed by zeros up to `pad_to`, and mirrored beyond both ends as often as it takes.
class PaddedWave {
 public:
  PaddedWave(Tensor clip, const SpectralOptions& options);

  int64_t frames() const { return count_frames(options_, size_); }
  // The frames after these hold only zeros, as the last of these does.
  int64_t distinct_frames() const;
  int64_t start_of(int64_t frame) const { return frame * options_.hop_length - options_.pad_before; }
  // Fills the dense float32 `target` with the samples from `start` on, which may be negative.
  void copy(int64_t start, const Tensor& target) const;

 private:
  Tensor clip_;
  const SpectralOptions& options_;
  int64_t size_;
};

}  // namespace tdx::features
