#include "features/framing.h"

#include <algorithm>

#include "audio/samples.h"
#include "support/errors.h"

namespace tdx::features {

int64_t count_frames(const SpectralOptions& options, int64_t samples) {
  const int64_t spare = options.pad_before + samples + options.pad_after - std::ssize(options.window);
  return samples == 0 || spare < 0 ? 0 : 1 + spare / options.hop_length;
}

PaddedWave::PaddedWave(Tensor clip, const SpectralOptions& options)
    : clip_(std::move(clip)), options_(options), size_(options.pad_to > 0 ? options.pad_to : clip_.size(0)) {
  if (clip_.size(0) > size_) throw ValueError("the wave has ", clip_.size(0), " samples, more than pad_to=", size_);
}

int64_t PaddedWave::distinct_frames() const {
  const bool mirror_reaches_clip = clip_.size(0) + options_.pad_after >= size_;
  if (mirror_reaches_clip) return frames();
  const int64_t first_silent = (clip_.size(0) + options_.pad_before) / options_.hop_length + 1;
  return std::min(frames(), first_silent + 1);
}

void PaddedWave::copy(int64_t start, const Tensor& target) const {
  // One period is the wave forwards and then backwards, with or without its two edge samples.
  const int64_t edge = options_.mirror_repeats_edge ? 0 : 1, period = std::max<int64_t>(2 * (size_ - edge), 1);
  for (int64_t done = 0; done < target.size(0);) {
    const int64_t phase = ((start + done) % period + period) % period;
    const bool is_backwards = phase >= size_;
    const int64_t run = std::min((is_backwards ? period : size_) - phase, target.size(0) - done);
    const Tensor part = target.narrow(0, done, run);
    audio::copy_with_silence(clip_, is_backwards ? period - phase + edge - run : phase, part);
    if (is_backwards) std::ranges::reverse(audio::span_of(part));
    done += run;
  }
}

}  // namespace tdx::features
