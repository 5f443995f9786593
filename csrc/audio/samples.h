// Samples are int16 or int32 at full range, or float32 from -1 to 1. A wave is [frames] or [frames, channels].
#pragma once

#include <optional>
#include <span>

#include "item/item.h"

namespace tdx::audio {

// Twelve hours at 48 kHz. It keeps a tiny file from asking for all memory.
inline constexpr int64_t kMostSamples = int64_t{1} << 31;

void require_sample_type(DType dtype);
void require_wave(const Tensor& wave);
void require_within_limit(int64_t frames, int64_t channels);

// A field that must hold a wave.
const LazyTensor& wave_of(const Item& item, std::string_view field);

inline int64_t channels_of(const Tensor& wave) { return wave.ndim() == 1 ? 1 : wave.size(1); }
inline Tensor channel_of(const Tensor& wave, int64_t index) { return wave.ndim() == 1 ? wave : wave.select(1, index); }

// Between any two sample types and any strides. Floats round and saturate; a narrower integer keeps the high bits.
void convert_samples(const Tensor& source, const Tensor& target);

// Fills the dense float32 `target` with the 1-D `wave` from `start` on. Silence lies beyond both ends of the wave.
void copy_with_silence(const Tensor& wave, int64_t start, const Tensor& target);

// Copies nothing where it can avoid it.
LazyTensor as_samples(Tensor wave, DType dtype);

// Row-major float32, which may be `wave` itself.
Tensor as_floats(const Tensor& wave);
inline std::span<float> span_of(const Tensor& floats) {
  return {floats.data<float>(), static_cast<size_t>(floats.numel())};
}

// Where the first NaN or infinity lies in row-major float32, counting the samples of all channels.
std::optional<int64_t> first_non_finite(const Tensor& floats);

// The mean of the channels as [frames]. It is float32, unless there is only one.
Tensor mix_down(const Tensor& wave);

}  // namespace tdx::audio
