#include "audio/samples.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "support/errors.h"
#include "tensor/copy.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/samples.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tdx::audio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Sample>
constexpr float kFullScale = std::is_same_v<Sample, float> ? 1.0f
                             : sizeof(Sample) == 2         ? 0x1p15f
                                                           : 0x1p31f;

// Converts as many samples as `floats` has lanes.
template <class From, class To, class Floats>
HWY_INLINE void convert_lanes(Floats floats, const From* source, To* target) {
  const hn::Rebind<int32_t, Floats> ints;
  const hn::Rebind<int16_t, Floats> shorts;
  const auto load_ints = [&]() HWY_ATTR {
    if constexpr (std::is_same_v<From, int16_t>) {
      return hn::ShiftLeft<16>(hn::PromoteTo(ints, hn::LoadU(shorts, source)));
    } else if constexpr (std::is_same_v<From, int32_t>) {
      return hn::LoadU(ints, source);
    } else {
      const auto scaled = hn::Mul(hn::LoadU(floats, source), hn::Set(floats, kFullScale<To>));
      return hn::NearestInt(hn::IfThenElseZero(hn::Eq(scaled, scaled), scaled));  // saturates; NaN becomes 0
    }
  };
  if constexpr (std::is_same_v<To, float>) {
    hn::StoreU(hn::Mul(hn::ConvertTo(floats, load_ints()), hn::Set(floats, 0x1p-31f)), floats, target);
  } else if constexpr (std::is_same_v<To, int32_t>) {
    hn::StoreU(load_ints(), ints, target);
  } else if constexpr (std::is_same_v<From, float>) {
    hn::StoreU(hn::DemoteTo(shorts, load_ints()), shorts, target);
  } else {
    hn::StoreU(hn::DemoteTo(shorts, hn::ShiftRight<16>(load_ints())), shorts, target);
  }
}

template <class From, class To>
void convert_row(const Row& row) {
  const hn::ScalableTag<float> floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  const auto [source, source_step, target, target_step, count] = row;
  int64_t done = 0;
  if (source_step == sizeof(From) && target_step == sizeof(To)) {
    for (; done + lanes <= count; done += lanes) {
      convert_lanes(floats, reinterpret_cast<const From*>(source) + done, reinterpret_cast<To*>(target) + done);
    }
  }
  // Strided samples, and the last few, pass through dense blocks.
  constexpr int64_t kBlock = 256;
  From from[kBlock] = {};
  To to[kBlock];
  for (; done < count; done += kBlock) {
    const int64_t size = std::min(kBlock, count - done);
    for (int64_t i = 0; i < size; ++i) std::memcpy(from + i, source + (done + i) * source_step, sizeof(From));
    for (int64_t i = 0; i < size; i += lanes) convert_lanes(floats, from + i, to + i);
    for (int64_t i = 0; i < size; ++i) std::memcpy(target + (done + i) * target_step, to + i, sizeof(To));
  }
}

// The two types differ.
void convert(const Row& row, DType from, DType to) {
  if (from == DType::int16)
    return to == DType::int32 ? convert_row<int16_t, int32_t>(row) : convert_row<int16_t, float>(row);
  if (from == DType::int32)
    return to == DType::int16 ? convert_row<int32_t, int16_t>(row) : convert_row<int32_t, float>(row);
  return to == DType::int16 ? convert_row<float, int16_t>(row) : convert_row<float, int32_t>(row);
}

void average(const float* frames, int64_t count, int64_t channels, float* means) {
  const hn::ScalableTag<float> floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  int64_t i = 0;
  for (; channels == 2 && i + lanes <= count; i += lanes) {
    hn::Vec<decltype(floats)> left, right;
    hn::LoadInterleaved2(floats, frames + 2 * i, left, right);
    hn::StoreU(hn::Mul(hn::Add(left, right), hn::Set(floats, 0.5f)), floats, means + i);
  }
  for (; i < count; ++i) {
    float sum = 0;
    for (int64_t channel = 0; channel < channels; ++channel) sum += frames[i * channels + channel];
    means[i] = sum / static_cast<float>(channels);
  }
}

// `count` if there is none.
int64_t find_non_finite(const float* samples, int64_t count) {
  const hn::ScalableTag<float> floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  const auto are_finite = [&](int64_t at) HWY_ATTR { return hn::IsFinite(hn::LoadU(floats, samples + at)); };
  int64_t i = 0;
  while (i + 2 * lanes <= count && hn::AllTrue(floats, hn::And(are_finite(i), are_finite(i + lanes)))) i += 2 * lanes;
  while (i < count && std::isfinite(samples[i])) ++i;
  return i;
}

}  // namespace tdx::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::audio {

HWY_EXPORT(convert);
HWY_EXPORT(average);
HWY_EXPORT(find_non_finite);

void require_sample_type(DType dtype) {
  if (dtype != DType::int16 && dtype != DType::int32 && dtype != DType::float32) {
    throw TypeError("samples must be int16, int32 or float32, not ", dtype);
  }
}

void require_wave(const Tensor& wave) {
  constexpr int64_t kMostChannels = 1024;
  require_sample_type(wave.dtype());
  if (wave.ndim() < 1 || wave.ndim() > 2 || channels_of(wave) < 1 || channels_of(wave) > kMostChannels) {
    throw ValueError("a wave must be [samples] or [samples, channels] with 1 to ", kMostChannels, " channels, not ",
                     to_string(wave.shape()));
  }
}

void require_within_limit(int64_t frames, int64_t channels) {
  if (frames > kMostSamples / channels) {
    throw ValueError("the result would pass the limit of ", kMostSamples, " samples; take the audio in parts");
  }
}

const LazyTensor& wave_of(const Item& item, std::string_view field) {
  const LazyTensor& wave = item.lazy_tensor(field);
  require_wave(wave.stored());
  return wave;
}

void convert_samples(const Tensor& source, const Tensor& target) {
  if (source.dtype() == target.dtype()) return copy_elements(source, target);
  for_each_row(source, target,
               [&](const Row& row) { HWY_DYNAMIC_DISPATCH(convert)(row, source.dtype(), target.dtype()); });
}

void copy_with_silence(const Tensor& wave, int64_t start, const Tensor& target) {
  const int64_t size = target.size(0);
  const int64_t first = std::clamp<int64_t>(-start, 0, size), last = std::clamp(wave.size(0) - start, first, size);
  std::fill_n(target.data<float>(), first, 0.0f);
  std::fill_n(target.data<float>() + last, size - last, 0.0f);
  if (first < last) convert_samples(wave.narrow(0, start + first, last - first), target.narrow(0, first, last - first));
}

LazyTensor as_samples(Tensor wave, DType dtype) {
  if (wave.dtype() == dtype) return wave;
  if (wave.dtype() == DType::int16 && dtype == DType::float32) return LazyTensor::from_pcm16(std::move(wave));
  Tensor converted = Tensor::empty(wave.shape(), dtype);
  convert_samples(wave, converted);
  return converted;
}

Tensor as_floats(const Tensor& wave) { return as_samples(wave, DType::float32).value().contiguous(); }

std::optional<int64_t> first_non_finite(const Tensor& floats) {
  const int64_t index = HWY_DYNAMIC_DISPATCH(find_non_finite)(floats.data<float>(), floats.numel());
  if (index == floats.numel()) return std::nullopt;
  return index;
}

Tensor mix_down(const Tensor& wave) {
  const int64_t frames = wave.size(0), channels = channels_of(wave);
  if (channels == 1) return channel_of(wave, 0);
  const int64_t step = std::max<int64_t>(8192 / channels, 1);
  const Tensor means = Tensor::empty({frames}, DType::float32);
  for (int64_t start = 0; start < frames; start += step) {
    const Tensor block = as_floats(wave.narrow(0, start, std::min(step, frames - start)));
    HWY_DYNAMIC_DISPATCH(average)(block.data<float>(), block.size(0), channels, means.data<float>() + start);
  }
  return means;
}

}  // namespace tdx::audio
#endif
