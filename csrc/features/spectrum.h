// The steps after the FFT: from complex bins to magnitudes or log-mel bands.
#pragma once

#include <optional>
#include <vector>

#include "tensor/tensor.h"

namespace tdx::features {

// sqrt(re² + im² + epsilon), or the same without the root.
struct Level {
  bool is_power;
  double epsilon;
};

// `spectrum` is complex64 and `target` float32. Both are row-major [frames, bins].
void write_levels(const Tensor& spectrum, Level level, const Tensor& target);

class MelBank {
 public:
  // `filters` is float32 [bands, bins], and mostly zero.
  MelBank(const Tensor& filters, double floor);

  int64_t bands() const { return bands_; }
  // target = ln(max(levels @ filters.T, floor)), as row-major [frames, bands].
  void write_log(const Tensor& spectrum, Level level, const Tensor& target) const;

  // One vector of neighbouring bands, and the bins that any of them covers.
  struct Group {
    int64_t first_bin, bins;
    std::vector<float> weights;  // [bins, lanes]
  };

 private:
  int64_t bands_, used_bins_ = 0;
  float floor_;
  std::vector<Group> groups_;
};

// Whisper's scaling of natural logs: to base 10, at most 8 below the largest, then (x + 4) / 4.
void scale_as_whisper(const Tensor& logs);

}  // namespace tdx::features
