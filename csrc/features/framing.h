// The step before the FFT: cutting a wave into windowed frames.
#pragma once

#include "tensor/tensor.h"

namespace tdx::features {

struct Framing {
  Tensor window;  // float32, as long as a frame; zeros fill the rest of the FFT
  int64_t n_fft, hop_length;
  int64_t pad_before, pad_after;  // samples mirrored at each end
  bool remove_offset;
  double preemphasis;

  // How many frames a wave of that length gives.
  int64_t count(int64_t samples) const;
  // The frames from `first` on, as float32 [count, n_fft]. `wave` is 1-D.
  Tensor cut(const Tensor& wave, int64_t first, int64_t count) const;
};

}  // namespace tdx::features
