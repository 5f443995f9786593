// Band-limited resampling by a ratio of small whole numbers, with the response of soxr's HQ setting.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace tdx::audio {

class PolyphaseFilter {
 public:
  // Makes `up` samples from every `down`. The two have no common factor.
  PolyphaseFilter(int64_t up, int64_t down);

  // Whether it beats soxr on this processor.
  static bool is_fastest(int64_t up, int64_t down);

  // Fills the 1-D `target` with the output from sample `target_start` on. The 1-D `source` is the input from sample
  // `source_start` on, and all other input counts as silence. No sample's value depends on where the two start.
  void apply(const Tensor& source, int64_t source_start, const Tensor& target, int64_t target_start) const;

 private:
  int64_t up_, down_;
  int64_t reach_;  // an output depends on inputs at most this far away
  // The pattern of weights repeats after this many outputs and inputs.
  int64_t period_out_, period_in_;
  // Neighbouring outputs are computed together as a group. weights_ is [groups, taps, group size], and group g starts
  // reading at starts_[g] - reach_ within its period.
  std::vector<int64_t> starts_;
  Tensor weights_;
};

}  // namespace tdx::audio
