#include "audio/loudness.h"

#include <ebur128.h>

#include <algorithm>
#include <cmath>

#include "audio/samples.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

// Below this range the weighting filter has no room, and the rest are libebur128's limits.
constexpr int64_t kLowestMeterRate = 4000, kHighestMeterRate = 2'822'400, kMostMeterChannels = 64;

class Meter {
 public:
  Meter(int64_t channels, int64_t rate) : state_(ebur128_init(channels, rate, EBUR128_MODE_I)) {
    if (!state_) throw std::bad_alloc();
    // The channels of speech are microphones, and not the speakers of a cinema, so all count alike.
    for (int64_t channel = 0; channel < channels; ++channel) ebur128_set_channel(state_, channel, EBUR128_CENTER);
  }
  Meter(const Meter&) = delete;
  ~Meter() { ebur128_destroy(&state_); }

  void add(const Tensor& wave) {
    const Tensor floats = as_floats(wave);
    if (first_non_finite(floats)) throw ValueError("the wave holds NaN or infinity");
    if (ebur128_add_frames_float(state_, floats.data<float>(), floats.size(0))) throw std::bad_alloc();
  }

  double result() const {
    double lufs = 0;
    ebur128_loudness_global(state_, &lufs);
    return lufs;
  }

 private:
  ebur128_state* state_;
};

}  // namespace

double loudness(const Tensor& wave, double sample_rate) {
  require_wave(wave);
  const int64_t frames = wave.size(0), channels = channels_of(wave);
  if (!(sample_rate >= kLowestMeterRate && sample_rate <= kHighestMeterRate)) {
    throw ValueError("loudness needs a rate from ", kLowestMeterRate, " to ", kHighestMeterRate, " Hz, not ",
                     sample_rate);
  }
  if (channels > kMostMeterChannels)
    throw ValueError("loudness takes at most ", kMostMeterChannels, " channels, not ", channels);
  if (frames == 0) return -INFINITY;

  const int64_t rate = std::llround(sample_rate), window = 4 * ((rate + 5) / 10);  // 400 ms, as libebur128 rounds it
  Meter meter(channels, rate);
  for (int64_t start = 0; start < frames; start += window) {
    check_interrupt();
    meter.add(wave.narrow(0, start, std::min(window, frames - start)));
  }
  if (frames >= window) return meter.result();
  // The standard has no answer for less than one window. Fill it, and undo what the silence takes from the mean.
  meter.add(Tensor::zeros({window - frames, channels}, DType::float32));
  return meter.result() + 10 * std::log10(static_cast<double>(window) / static_cast<double>(frames));
}

}  // namespace tdx::audio
