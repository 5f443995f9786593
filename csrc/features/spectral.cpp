#include "features/spectral.h"

#include <algorithm>

#include "audio/samples.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::features {
namespace {

// Each call of the FFT waits for the GIL, so one call takes most clips whole. Longer ones go in blocks, which bounds
// their memory.
constexpr int64_t kBlockSamples = int64_t{1} << 20;

class SpectralTransform {
 public:
  SpectralTransform(const Item& recipe, TransformPtr fft)
      : wave_key_(recipe.text("wave_key")),
        sr_key_(recipe.text("sr_key")),
        out_key_(recipe.text("out_key")),
        sample_rate_(recipe.number("sample_rate")),
        pad_to_(recipe.integer("pad_to")),
        framing_{recipe.tensor("window").clone(), recipe.integer("n_fft"),
                 recipe.integer("hop_length"),    recipe.integer("pad_before"),
                 recipe.integer("pad_after"),     std::get<bool>(recipe.at("remove_offset")),
                 recipe.number("preemphasis")},
        level_{std::get<bool>(recipe.at("is_power")), recipe.number("epsilon")},
        is_whisper_(std::get<bool>(recipe.at("is_whisper"))),
        fft_(std::move(fft)) {
    if (recipe.find("filters")) bank_.emplace(recipe.tensor("filters"), recipe.number("floor"));
  }

  void operator()(Item& item) const {
    const Tensor clip = mono_wave_of(item), wave = padded(clip);
    const int64_t frames = framing_.count(wave.size(0)), step = std::max<int64_t>(kBlockSamples / framing_.n_fft, 1);
    const Tensor features = Tensor::empty({frames, bank_ ? bank_->bands() : bins()}, DType::float32);
    for (int64_t first = 0; first < frames; first += step) {
      check_interrupt();
      const Tensor target = features.narrow(0, first, std::min(step, frames - first));
      const Tensor spectrum = transform(framing_.cut(wave, first, target.size(0)));
      if (bank_) {
        bank_->write_log(spectrum, level_, target);
      } else {
        write_levels(spectrum, level_, target);
      }
    }
    if (bank_ && is_whisper_) scale_as_whisper(features);
    item.set(out_key_, LazyTensor(features).with_own_rows(own_frames(clip.size(0))));
  }

 private:
  int64_t bins() const { return framing_.n_fft / 2 + 1; }

  int64_t own_frames(int64_t samples) const {
    // Whisper's attention mask covers every frame whose centre lies in the clip.
    if (is_whisper_) return (samples + framing_.hop_length - 1) / framing_.hop_length;
    return framing_.count(samples);
  }

  Tensor mono_wave_of(const Item& item) const {
    if (const double rate = item.number(sr_key_); rate != sample_rate_) {
      throw ValueError("these features are defined at ", sample_rate_, " Hz, but the wave is at ", rate,
                       " Hz; read it with sample_rate=", sample_rate_);
    }
    const Tensor& wave = audio::wave_of(item, wave_key_).stored();
    if (audio::channels_of(wave) > 1) {
      throw ValueError("the wave has ", audio::channels_of(wave), " channels; read it with mono=True");
    }
    return audio::channel_of(wave, 0);
  }

  Tensor padded(const Tensor& wave) const {
    if (pad_to_ == 0) return wave;
    if (wave.size(0) > pad_to_) throw ValueError("the wave has ", wave.size(0), " samples, more than pad_to=", pad_to_);
    Tensor longer = Tensor::empty({pad_to_}, DType::float32);
    audio::copy_with_silence(wave, 0, longer);
    return longer;
  }

  Tensor transform(Tensor frames) const {
    const Dims shape{frames.size(0), bins()};
    Item exchange;
    exchange.set("frames", std::move(frames));
    fft_->apply(exchange, 0);
    const Tensor spectrum = exchange.tensor("spectrum");
    if (spectrum.dtype() != DType::complex64 || spectrum.shape() != shape) {
      throw RuntimeError("the FFT gave ", spectrum.dtype(), " ", to_string(spectrum.shape()));
    }
    return spectrum.contiguous();
  }

  std::string wave_key_, sr_key_, out_key_;
  double sample_rate_;
  int64_t pad_to_;
  Framing framing_;
  Level level_;
  std::optional<MelBank> bank_;
  bool is_whisper_;
  TransformPtr fft_;
};

}  // namespace

TransformPtr spectral_transform(std::string name, const Item& arguments, const Item& recipe, TransformPtr fft) {
  return make_transform(Call(std::move(name), arguments), SpectralTransform(recipe, std::move(fft)),
                        {.unit_field = recipe.text("sr_key")});
}

}  // namespace tdx::features
