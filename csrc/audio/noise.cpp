// add_noise
#include <algorithm>
#include <cmath>

#include "audio/clip_fields.h"
#include "audio/levels.h"
#include "audio/read.h"
#include "audio/resample.h"
#include "audio/samples.h"
#include "audio/transforms.h"

namespace tdx::audio {
namespace {

struct NoiseTransform {
  std::pair<double, double> snr_db;
  DatasetPtr clips;
  double probability;
  std::string wave_key, sr_key;

  // Mono float32 at `rate`: a random window of `frames` frames, or all of a shorter clip.
  Tensor draw_clip(int64_t frames, double rate, Random& random) const {
    Item clip = clips->get(random.below(clips->size()));
    const std::optional<DecodedClip> decoded = decoded_clip(clip, wave_key, sr_key);
    if (!decoded) return read_window(std::move(clip), rate, frames, Random(random.bits()));
    const Tensor& wave = decoded->wave;
    const Resampler resampler(decoded->rate, rate, wave.size(0));
    const Span window = random_window(resampler.output_frames(), frames, random), needed = resampler.support(window);
    return resampler.apply(mix_down(wave.narrow(0, needed.start, needed.count)), window, DType::float32);
  }

  // Every channel gets the same recording, as from one source in the room. A short one loops from a random start.
  void fill_from_clips(const Tensor& noise, double rate, Random& random) const {
    const int64_t frames = noise.size(0);
    const Tensor clip = draw_clip(frames, rate, random);
    const int64_t length = clip.size(0);
    if (length == 0) throw ValueError("a noise clip is empty");
    for (int64_t done = 0, start = length < frames ? random.below(length) : 0; done < frames; start = 0) {
      const int64_t count = std::min(length - start, frames - done);
      for (int64_t channel = 0; channel < channels_of(noise); ++channel) {
        convert_samples(clip.narrow(0, start, count), channel_of(noise, channel).narrow(0, done, count));
      }
      done += count;
    }
  }

  void operator()(Item& item, Random& random) const {
    const LazyTensor& wave = wave_of(item, wave_key);
    if (wave.size(0) == 0 || random.uniform() >= probability) return;
    const Tensor speech = as_floats(wave.stored()), noise = Tensor::empty(wave.shape(), DType::float32);
    if (clips) {
      fill_from_clips(noise, item.number(sr_key), random);
    } else {
      fill_gaussian(span_of(noise), random.bits());
    }
    const double speech_power = power_of(span_of(speech)), noise_power = power_of(span_of(noise));
    if (!std::isfinite(speech_power + noise_power)) throw ValueError("the wave or the noise holds NaN or infinity");
    if (noise_power == 0) return;  // a silent stretch has no gain that would do
    const double gain =
        std::sqrt(speech_power / noise_power) * std::pow(10, -random.uniform(snr_db.first, snr_db.second) / 20);
    scale_and_add(span_of(noise), static_cast<float>(gain), speech.data<float>(), noise.data<float>());
    item.set(wave_key, as_samples(noise, wave.dtype()));
  }
};

}  // namespace

TransformPtr add_noise(Call call, std::variant<double, std::tuple<double, double>> snr_db, DatasetPtr noise,
                       double probability, std::string wave_key, std::string sr_key) {
  constexpr double kLargestSnr = 200;
  const auto [low, high] =
      snr_db.index() == 0 ? std::tuple(std::get<0>(snr_db), std::get<0>(snr_db)) : std::get<1>(snr_db);
  if (!(-kLargestSnr <= low && low <= high && high <= kLargestSnr)) {
    throw ValueError("snr_db must be a number or (low, high), within ", kLargestSnr, " dB of 0, not ",
                     describe(to_value(snr_db)));
  }
  require_share("probability", probability);
  if (noise && noise->size() == 0) throw ValueError("the noise dataset is empty");
  return make_transform(std::move(call), NoiseTransform{{low, high}, noise, probability, wave_key, sr_key});
}

}  // namespace tdx::audio
