#include "features/spectral.h"

#include <algorithm>

#include "audio/samples.h"
#include "features/kernel.h"
#include "support/errors.h"

namespace tdx::features {
namespace {

// Fills `whole` after `start`, which is its first rows.
void repeat_last_row(const Tensor& start, const Tensor& whole) {
  const int64_t columns = whole.size(1);
  float *const rest = whole.data<float>() + start.numel(), *const end = whole.data<float>() + whole.numel();
  for (float* row = rest; row < end; row += columns) std::copy_n(rest - columns, columns, row);
}

class SpectralTransform {
 public:
  explicit SpectralTransform(const SpectralOptions& options) : options_(options), plan_(options.n_fft) {}

  void operator()(Item& item) const {
    if (!options_.may_overwrite && item.find(options_.out_key)) {
      throw ValueError("the features of '", options_.wave_key, "' would replace the field '", options_.out_key,
                       "'; give them a field of their own with out_key");
    }
    const Tensor clip = mono_wave_of(item);
    const PaddedWave wave(clip, options_);
    const bool is_mel = !options_.bands.empty();
    const int64_t columns = is_mel ? std::ssize(options_.bands) : options_.n_fft / 2 + 1;
    const Tensor features = Tensor::empty({wave.frames(), columns}, DType::float32);
    const Tensor distinct = features.narrow(0, 0, wave.distinct_frames());
    compute_features(options_, plan_, wave, distinct);
    if (is_mel && options_.is_whisper) scale_as_whisper(distinct);
    repeat_last_row(distinct, features);
    item.set(options_.out_key, LazyTensor(features).with_own_rows(own_frames(clip.size(0))));
  }

 private:
  int64_t own_frames(int64_t samples) const {
    // Whisper's attention mask covers every frame whose centre lies in the clip.
    if (options_.is_whisper) return (samples + options_.hop_length - 1) / options_.hop_length;
    return count_frames(options_, samples);
  }

  Tensor mono_wave_of(const Item& item) const {
    const int64_t wanted = options_.sample_rate;
    if (const double rate = item.number(options_.sr_key); rate != static_cast<double>(wanted)) {
      throw ValueError("these features are defined at ", wanted, " Hz, but the wave is at ", rate,
                       " Hz; read it with sample_rate=", wanted);
    }
    const Tensor& wave = audio::wave_of(item, options_.wave_key).stored();
    if (audio::channels_of(wave) > 1) {
      throw ValueError("the wave has ", audio::channels_of(wave), " channels; read it with mono=True");
    }
    return audio::channel_of(wave, 0);
  }

  SpectralOptions options_;
  FftPlan plan_;
};

}  // namespace

TransformPtr spectral_transform(std::string name, const Item& arguments, const SpectralOptions& options) {
  return make_transform(Call(std::move(name), arguments), SpectralTransform(options), {.unit_field = options.sr_key});
}

}  // namespace tdx::features
