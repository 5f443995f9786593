// trim_silence
#include <algorithm>
#include <cmath>

#include "audio/clip_fields.h"
#include "audio/decoder.h"
#include "audio/levels.h"
#include "audio/pairs.h"
#include "audio/samples.h"
#include "audio/transforms.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

struct TrimTransform {
  double top_db;
  int64_t frame_length, hop_length;
  std::string wave_key, sr_key;

  // The power of each frame in its loudest channel. Frames are centred on the multiples of the hop.
  std::vector<double> powers_of(const Tensor& wave) const {
    constexpr double kSilence = 1e-10;
    const int64_t length = wave.size(0);
    std::vector<double> powers((length - frame_length % 2) / hop_length + 1, kSilence);
    for (int64_t channel = 0; channel < channels_of(wave); ++channel) {
      const Tensor floats = as_floats(channel_of(wave, channel));
      if (first_non_finite(floats)) throw ValueError("the field '", wave_key, "' holds NaN or infinity");
      const std::span<const float> samples = span_of(floats);
      for (int64_t frame = 0; frame < std::ssize(powers); ++frame) {
        if (frame % 1024 == 0) check_interrupt();
        const int64_t first = frame * hop_length - frame_length / 2;
        const int64_t start = std::max<int64_t>(first, 0), count = std::min(first + frame_length, length) - start;
        const double share = static_cast<double>(count) / static_cast<double>(frame_length);
        powers[frame] = std::max(powers[frame], power_of(samples.subspan(start, count)) * share);
      }
    }
    return powers;
  }

  Span sound_in(const Tensor& wave) const {
    const std::vector<double> powers = powers_of(wave);
    const double loudest = std::ranges::max(powers), threshold = loudest * std::pow(10, -top_db / 10);
    const auto is_sound = [&](double power) { return power > threshold || power == loudest; };
    const int64_t first = std::ranges::find_if(powers, is_sound) - powers.begin();
    const int64_t end = powers.rend() - std::find_if(powers.rbegin(), powers.rend(), is_sound);
    return {first * hop_length, std::min(end * hop_length, wave.size(0)) - first * hop_length};
  }

  void operator()(Item& item) const {
    const std::vector<std::string> keys = paired_waves(item, wave_key);
    if (wave_of(item, wave_key).size(0) == 0) return;
    const Span sound = sound_in(wave_of(item, wave_key).stored());
    for (const std::string& key : keys) {
      item.set(key, item.lazy_tensor(key).narrow(0, sound.start, sound.count));
      const std::string duration = ClipFields::of_wave(item, key).duration();
      if (item.find(duration)) item.set(duration, static_cast<double>(sound.count) / item.number(sr_key));
    }
  }
};

}  // namespace

TransformPtr trim_silence(Call call, double top_db, int64_t frame_length, int64_t hop_length, std::string wave_key,
                          std::string sr_key) {
  constexpr int64_t kLongestFrame = 65536;
  require_positive("top_db", top_db);
  if (!(1 <= hop_length && hop_length <= frame_length && frame_length <= kLongestFrame)) {
    throw ValueError("hop_length must be from 1 to frame_length, and that at most ", kLongestFrame, ", not ",
                     hop_length, " and ", frame_length);
  }
  return make_transform(std::move(call), TrimTransform{top_db, frame_length, hop_length, wave_key, sr_key});
}

}  // namespace tdx::audio
