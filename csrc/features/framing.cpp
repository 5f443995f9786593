#include "features/framing.h"

#include <algorithm>

#include "audio/levels.h"
#include "audio/samples.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/framing.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

#include "audio/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

void apply_window(const float* samples, const float* window, int64_t count, float* target) {
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    part.store(hn::Mul(part.load(samples + i), part.load(window + i)), target + i);
  });
}

// It reads samples[-1].
void emphasise(const float* samples, int64_t count, float offset, float coefficient, float* target) {
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    const auto centred = [&](int64_t at)
                             HWY_ATTR { return hn::Sub(part.load(samples + at), hn::Set(kFloats, offset)); };
    part.store(hn::NegMulAdd(hn::Set(kFloats, coefficient), centred(i - 1), centred(i)), target + i);
  });
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::features {

HWY_EXPORT(apply_window);
HWY_EXPORT(emphasise);

namespace {

// Samples from `start` on as floats. Beyond its ends the wave is mirrored, as often as it takes.
Tensor mirrored(const Tensor& wave, int64_t start, int64_t count) {
  const Tensor stretch = Tensor::empty({count}, DType::float32);
  const int64_t size = wave.size(0), period = std::max<int64_t>(2 * size - 2, 1);
  for (int64_t done = 0, run; done < count; done += run) {
    const int64_t phase = ((start + done) % period + period) % period;
    const bool is_backwards = phase >= size - 1;
    const int64_t at = std::min(phase, period - phase);
    // Up to the next turn.
    run = std::clamp<int64_t>(is_backwards ? at : size - 1 - at, 1, count - done);
    audio::convert_samples(wave.narrow(0, is_backwards ? at - run + 1 : at, run), stretch.narrow(0, done, run));
    if (is_backwards) std::reverse(stretch.data<float>() + done, stretch.data<float>() + done + run);
  }
  return stretch;
}

}  // namespace

int64_t Framing::count(int64_t samples) const {
  const int64_t spare = pad_before + samples + pad_after - window.size(0);
  return samples == 0 || spare < 0 ? 0 : 1 + spare / hop_length;
}

Tensor Framing::cut(const Tensor& wave, int64_t first, int64_t count) const {
  const int64_t length = window.size(0);
  const Tensor stretch = mirrored(wave, first * hop_length - pad_before, (count - 1) * hop_length + length);
  const Tensor frames = Tensor::empty({count, n_fft}, DType::float32);
  const float* samples = stretch.data<float>();
  float* frame = frames.data<float>();
  for (int64_t i = 0; i < count; ++i, samples += hop_length, frame += n_fft) {
    const bool is_plain = !remove_offset && preemphasis == 0;
    if (!is_plain) {
      const auto offset = static_cast<float>(remove_offset ? audio::mean_of({samples, samples + length}) : 0);
      frame[0] = static_cast<float>((samples[0] - offset) * (1 - preemphasis));
      HWY_DYNAMIC_DISPATCH(emphasise)(samples + 1, length - 1, offset, static_cast<float>(preemphasis), frame + 1);
    }
    HWY_DYNAMIC_DISPATCH(apply_window)(is_plain ? samples : frame, window.data<float>(), length, frame);
    std::fill(frame + length, frame + n_fft, 0.0f);
  }
  return frames;
}

}  // namespace tdx::features
#endif
