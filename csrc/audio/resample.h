// Changing the sample rate, of a whole clip or of a window of it.
#pragma once

#include "audio/decoder.h"
#include "audio/polyphase.h"

namespace tdx::audio {

void require_rate(std::string_view name, double rate);

// For a clip of `frames` frames.
class Resampler {
 public:
  Resampler(double in_rate, double out_rate, int64_t frames);
  // It also plays the clip `speed` times as fast.
  static Resampler at_speed(double speed, double in_rate, double out_rate, int64_t frames);

  bool changes_nothing() const { return in_rate_ == out_rate_; }
  // The length of the whole result, rounded half up.
  int64_t output_frames() const { return output_frames_; }
  // The part of the clip that the frames `output` of the result depend on.
  Span support(Span output) const;
  // `source` is `support(output)` of the clip, and `target` gets what those frames of the whole result hold, up
  // to rounding errors. The two may differ in dtype.
  void apply(const Tensor& source, Span output, const Tensor& target) const;
  Tensor apply(const Tensor& source, Span output, DType dtype) const;

 private:
  // `support`, before it is limited to the clip.
  Span reach(Span output) const;

  double in_rate_, out_rate_;
  int64_t up_ = 0, down_ = 0;  // the reduced ratio, if it is one of small whole numbers
  int64_t frames_, output_frames_;
  std::shared_ptr<const PolyphaseFilter> filter_;  // null where soxr does the work, or nothing needs to
};

// Uninitialised room for the result of `resample`, and whether `target` can take its place.
Tensor allocate_resampled(const Tensor& wave, double in_rate, double out_rate);
bool fits_resampled(const Tensor& wave, double in_rate, double out_rate, const Tensor& target);
// `target` fits, and may overlap `wave`.
void resample(const Tensor& wave, double in_rate, double out_rate, const Tensor& target);

// Keeps the dtype that the wave stands for.
LazyTensor resample_lazy(const LazyTensor& wave, double in_rate, double out_rate);
LazyTensor play_at_speed(const LazyTensor& wave, double speed);

}  // namespace tdx::audio
