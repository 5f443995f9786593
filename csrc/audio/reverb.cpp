// add_reverb
#include <algorithm>
#include <cmath>

#include "audio/clip_fields.h"
#include "audio/convolve.h"
#include "audio/levels.h"
#include "audio/read.h"
#include "audio/resample.h"
#include "audio/samples.h"
#include "audio/transforms.h"

namespace tdx::audio {
namespace {

constexpr int64_t kLongestResponse = int64_t{1} << 21;

struct ReverbTransform {
  DatasetPtr responses;
  double probability;
  std::string wave_key, sr_key;

  // Its first channel only, since the mean of an array's microphones would be a comb filter.
  Tensor load(int64_t index, double rate) const {
    Item response = responses->get(index);
    const std::optional<DecodedClip> decoded = decoded_clip(response, wave_key, sr_key);
    if (!decoded) return read_first_channel(std::move(response), rate, kLongestResponse + 1);
    return resample_lazy(as_floats(channel_of(decoded->wave, 0)), decoded->rate, rate).value();
  }

  // With the place of its direct path, which is the largest sample. That is scaled to +1, to keep the wave's sign.
  std::pair<Tensor, int64_t> draw_response(double rate, Random& random) const {
    const int64_t index = random.below(responses->size());
    const auto fault = [&](const auto&... cause) {
      return ValueError("the impulse response '", responses->key(index), "' ", cause...);
    };
    const Tensor response = load(index, rate);
    const std::span<const float> taps = span_of(response);
    if (std::ssize(taps) > kLongestResponse) throw fault("has more than ", kLongestResponse, " samples");
    const float peak = peak_of(taps);
    if (std::isnan(peak)) throw fault("holds NaN or infinity");
    if (!std::isnormal(peak)) throw fault("is empty or silent");
    const auto direct = std::ranges::find_if(taps, [&](float tap) { return std::abs(tap) == peak; });
    const Tensor scaled = Tensor::empty(response.shape(), DType::float32);
    scale_and_add(taps, 1 / *direct, nullptr, scaled.data<float>());
    return {scaled, direct - taps.begin()};
  }

  void operator()(Item& item, Random& random) const {
    const LazyTensor& wave = wave_of(item, wave_key);
    if (wave.size(0) == 0 || random.uniform() >= probability) return;
    const auto [response, direct_path] = draw_response(item.number(sr_key), random);
    const Tensor dry = as_floats(wave.stored()), wet = convolve(dry, span_of(response), direct_path);
    const double dry_power = power_of(span_of(dry)), wet_power = power_of(span_of(wet));
    if (!std::isfinite(dry_power + wet_power)) throw ValueError("the field '", wave_key, "' holds NaN or infinity");
    if (wet_power == 0) return;
    scale_and_add(span_of(wet), static_cast<float>(std::sqrt(dry_power / wet_power)), nullptr, wet.data<float>());
    item.set(wave_key, as_samples(wet, wave.dtype()));
  }
};

}  // namespace

TransformPtr add_reverb(Call call, DatasetPtr responses, double probability, std::string wave_key, std::string sr_key) {
  require_share("probability", probability);
  if (responses->size() == 0) throw ValueError("the dataset of impulse responses is empty");
  return make_transform(std::move(call), ReverbTransform{responses, probability, wave_key, sr_key});
}

}  // namespace tdx::audio
