// Vector loops that measure and mix dense float32 samples.
#pragma once

#include <cstdint>
#include <span>

namespace tdx::audio {

// The largest magnitude, or NaN if any sample is not finite.
float peak_of(std::span<const float> samples);
double mean_of(std::span<const float> samples);
// The mean square of their distance from `centre`.
double power_of(std::span<const float> samples, float centre = 0);

// target = (source + shift) * gain. `target` may be `source`.
void shift_and_scale(std::span<const float> source, float shift, float gain, float* target);

// target = gain * source + base. A null `base` stands for zeros, and `target` may be `source`.
void scale_and_add(std::span<const float> source, float gain, const float* base, float* target);

// Standard normal noise, as a function of the seed alone.
void fill_gaussian(std::span<float> target, uint64_t seed);

}  // namespace tdx::audio
