// normalize_peak, normalize_loudness and standardize_wave
#include <algorithm>
#include <cmath>

#include "audio/levels.h"
#include "audio/loudness.h"
#include "audio/pairs.h"
#include "audio/samples.h"
#include "audio/transforms.h"

namespace tdx::audio {
namespace {

float gain_for_peak(float found, double wanted) {
  const float gain = static_cast<float>(wanted) / found;
  // A gain that was rounded up could lift the loudest sample past `wanted`.
  return gain * found > static_cast<float>(wanted) ? std::nextafter(gain, 0.0f) : gain;
}

// A wave and those that are paired with it, which all get one gain.
class Waves {
 public:
  Waves(Item& item, const std::string& wave_key) : item_(item) {
    for (const std::string& key : paired_waves(item, wave_key)) {
      waves_.push_back({key, as_floats(wave_of(item, key).stored())});
    }
  }

  // The one that was named.
  const Tensor& first() const { return waves_.front().floats; }

  float peak() const {
    float largest = 0;
    for (const auto& [key, floats] : waves_) {
      const float peak = peak_of(span_of(floats));
      if (std::isnan(peak)) throw ValueError("the field '", key, "' holds NaN or infinity");
      largest = std::max(largest, peak);
    }
    return largest;
  }

  // Without a `dtype`, each keeps its own.
  void store(float shift, float gain, std::optional<DType> dtype = std::nullopt) {
    for (const auto& [key, floats] : waves_) {
      const Tensor scaled = floats.is_exclusive() ? floats : Tensor::empty(floats.shape(), DType::float32);
      shift_and_scale(span_of(floats), shift, gain, scaled.data<float>());
      item_.set(key, as_samples(scaled, dtype.value_or(item_.lazy_tensor(key).dtype())));
    }
  }

 private:
  struct Wave {
    std::string key;
    Tensor floats;
  };

  Item& item_;
  std::vector<Wave> waves_;
};

void require_peak(double peak) {
  if (!(peak > 0 && peak <= 1)) throw ValueError("peak must be above 0 and at most 1, not ", peak);
}

}  // namespace

TransformPtr normalize_peak(Call call, double peak, std::string wave_key) {
  require_peak(peak);
  return make_transform(std::move(call), [=](Item& item) {
    Waves waves(item, wave_key);
    const float found = waves.peak();
    if (std::isnormal(found)) waves.store(0, gain_for_peak(found, peak));  // silence has no gain that would do
  });
}

TransformPtr normalize_loudness(Call call, double lufs, std::optional<double> peak, std::string wave_key,
                                std::string sr_key) {
  if (!(lufs >= -70 && lufs <= 0)) throw ValueError("lufs must be from -70 to 0, not ", lufs);
  if (peak) require_peak(*peak);
  return make_transform(std::move(call), [=](Item& item) {
    Waves waves(item, wave_key);
    const double found = loudness(waves.first(), item.number(sr_key));
    if (std::isinf(found)) return;  // silence has no gain that would do
    const auto gain = static_cast<float>(std::pow(10, (lufs - found) / 20));
    waves.store(0, peak ? std::min(gain, gain_for_peak(waves.peak(), *peak)) : gain);
  });
}

TransformPtr standardize_wave(Call call, std::string wave_key) {
  constexpr double kEpsilon = 1e-7;  // wav2vec 2.0's
  return make_transform(std::move(call), [=](Item& item) {
    Waves waves(item, wave_key);
    const std::span<const float> samples = span_of(waves.first());
    const auto mean = static_cast<float>(samples.empty() ? 0 : mean_of(samples));
    const double variance = samples.empty() ? 0 : power_of(samples, mean);
    if (!std::isfinite(variance)) throw ValueError("the field '", wave_key, "' holds NaN or infinity");
    waves.store(-mean, static_cast<float>(1 / std::sqrt(variance + kEpsilon)), DType::float32);
  });
}

}  // namespace tdx::audio
