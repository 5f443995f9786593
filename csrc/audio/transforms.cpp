#include "audio/transforms.h"

#include <algorithm>

#include "audio/pairs.h"
#include "audio/resample.h"
#include "audio/samples.h"

namespace tdx::audio {

Agreement same_rate() { return {{"sr", "sample_rate", "sampling_rate"}, "sample rates", "resample first"}; }

TransformPtr audio_pcm16_as_float32(Call call, std::string wave_key) {
  return make_transform(std::move(call), [=](Item& item) {
    const LazyTensor& wave = item.lazy_tensor(wave_key);
    if (wave.dtype() != DType::int16) throw TypeError("the field '", wave_key, "' must be int16, not ", wave.dtype());
    item.set(wave_key, LazyTensor::from_pcm16(wave.stored()));
  });
}

TransformPtr resample_transform(Call call, double sample_rate, std::string wave_key, std::string sr_key) {
  require_rate("sample_rate", sample_rate);
  const auto resample_item = [=](Item& item) {
    for (const std::string& key : paired_waves(item, wave_key)) {
      item.set(key, resample_lazy(wave_of(item, key), item.number(sr_key), sample_rate));
    }
    item.set(sr_key, sample_rate);
  };
  return make_transform(std::move(call), resample_item, {.unit_field = sr_key});
}

TransformPtr aligned_crop(Call call, int64_t size, int64_t hop_length,
                          std::variant<std::string, std::vector<std::string>> frames_key, std::string wave_key) {
  // How a clip's ends are padded changes its number of frames by a few.
  constexpr int64_t kMostExtraFrames = 2, kMostMissingFrames = 16;
  require_positive("size", size);
  require_positive("hop_length", hop_length);
  if (size % hop_length != 0) throw ValueError("size must be a multiple of hop_length (", hop_length, "), not ", size);
  std::vector<std::string> keys =
      frames_key.index() == 0 ? std::vector{std::get<0>(frames_key)} : std::get<1>(frames_key);
  for (const std::string& key : keys) {
    if (key == wave_key || std::ranges::count(keys, key) > 1) throw ValueError("the field '", key, "' is named twice");
  }
  return make_transform(std::move(call), [=](Item& item, Random& random) {
    const int64_t expected = wave_of(item, wave_key).size(0) / hop_length;
    int64_t usable = expected;
    for (const std::string& key : keys) {
      const int64_t frames = item.lazy_tensor(key).size(0);
      if (frames > expected + kMostExtraFrames || frames < expected - kMostMissingFrames) {
        throw ValueError("the field '", key, "' has ", frames, " frames, but '", wave_key, "' has about ", expected,
                         " at a hop of ", hop_length, "; both must be of the whole clip, with time as dimension 0");
      }
      usable = std::min(usable, frames);
    }
    const auto cut = [&](const std::string& key, int64_t start, int64_t most) {
      const LazyTensor& whole = item.lazy_tensor(key);
      item.set(key, whole.narrow(0, start, std::min(most, whole.size(0) - start)));
    };
    const int64_t first = random.between(0, std::max<int64_t>(usable - size / hop_length, 0));
    for (const std::string& key : paired_waves(item, wave_key)) cut(key, first * hop_length, size);
    for (const std::string& key : keys) cut(key, first, size / hop_length);
  });
}

}  // namespace tdx::audio
