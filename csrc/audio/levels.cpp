#include "audio/levels.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/levels.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "audio/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::audio::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

float peak(const float* samples, int64_t count) {
  auto largest = hn::Zero(kFloats), poison = largest;
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    const auto sample = part.load(samples + i);
    largest = hn::Max(largest, hn::Abs(sample));
    poison = hn::Or(poison, hn::Sub(sample, sample));
  });
  return hn::GetLane(hn::MaxOfLanes(kFloats, largest)) + hn::GetLane(hn::SumOfLanes(kFloats, poison));
}

float sum(const float* samples, int64_t count) {
  auto total = hn::Zero(kFloats);
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR { total = hn::Add(part.load(samples + i), total); });
  return hn::GetLane(hn::SumOfLanes(kFloats, total));
}

float sum_of_squares(const float* samples, int64_t count, float centre) {
  auto total = hn::Zero(kFloats);
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    const auto deviation = hn::Sub(part.load(samples + i), part.broadcast(centre));
    total = hn::MulAdd(deviation, deviation, total);
  });
  return hn::GetLane(hn::SumOfLanes(kFloats, total));
}

void affine(const float* source, int64_t count, float shift, float gain, float* target) {
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    part.store(hn::Mul(hn::Add(part.load(source + i), hn::Set(kFloats, shift)), hn::Set(kFloats, gain)), target + i);
  });
}

void mix(const float* source, int64_t count, float gain, const float* base, float* target) {
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    part.store(
        hn::MulAdd(part.load(source + i), hn::Set(kFloats, gain), base ? part.load(base + i) : hn::Zero(kFloats)),
        target + i);
  });
}

// Box and Muller's method, on a keyed hash of each sample's index.
void gaussian(float* target, int64_t count, uint64_t seed) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::RebindToSigned<Floats> ints;
  const auto stir = [&](auto x, uint64_t key) HWY_ATTR {
    x = hn::Xor(x, hn::Set(words, static_cast<uint32_t>(key)));
    x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(words, 0x85ebca6b));
    return hn::Mul(hn::Xor(x, hn::ShiftRight<13>(x)), hn::Set(words, 0xc2b2ae35));
  };
  // Above 0, up to 1.
  const auto uniform = [&](auto x) HWY_ATTR {
    const auto whole = hn::ConvertTo(kFloats, hn::BitCast(ints, hn::ShiftRight<8>(x)));
    return hn::MulAdd(whole, hn::Set(kFloats, 0x1p-24f), hn::Set(kFloats, 0x1p-24f));
  };
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    const auto first = stir(stir(hn::Iota(words, static_cast<uint32_t>(i)), seed), seed >> 32);
    const auto radius = hn::Sqrt(hn::Abs(hn::Mul(hn::Log(kFloats, uniform(first)), hn::Set(kFloats, 2.0f))));
    const auto angle = hn::Mul(uniform(stir(first, seed >> 16)), hn::Set(kFloats, std::numbers::pi_v<float>));
    part.store(hn::Mul(radius, hn::Cos(kFloats, angle)), target + i);
  });
}

}  // namespace tdx::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::audio {

HWY_EXPORT(peak);
HWY_EXPORT(sum);
HWY_EXPORT(sum_of_squares);
HWY_EXPORT(affine);
HWY_EXPORT(mix);
HWY_EXPORT(gaussian);

namespace {

double average(std::span<const float> samples, const auto& sum_block) {
  constexpr int64_t kBlock = 1024;  // short enough for float32 sums to stay accurate
  const int64_t count = std::ssize(samples);
  double total = 0;
  for (int64_t i = 0; i < count; i += kBlock) {
    total += sum_block(samples.data() + i, std::min(kBlock, count - i));
  }
  return total / static_cast<double>(count);
}

}  // namespace

float peak_of(std::span<const float> samples) {
  return HWY_DYNAMIC_DISPATCH(peak)(samples.data(), std::ssize(samples));
}

double mean_of(std::span<const float> samples) {
  return average(samples, [](const float* block, int64_t count) { return HWY_DYNAMIC_DISPATCH(sum)(block, count); });
}

double power_of(std::span<const float> samples, float centre) {
  return average(samples, [=](const float* block, int64_t count) {
    return HWY_DYNAMIC_DISPATCH(sum_of_squares)(block, count, centre);
  });
}

void shift_and_scale(std::span<const float> source, float shift, float gain, float* target) {
  HWY_DYNAMIC_DISPATCH(affine)(source.data(), std::ssize(source), shift, gain, target);
}

void scale_and_add(std::span<const float> source, float gain, const float* base, float* target) {
  HWY_DYNAMIC_DISPATCH(mix)(source.data(), std::ssize(source), gain, base, target);
}

void fill_gaussian(std::span<float> target, uint64_t seed) {
  HWY_DYNAMIC_DISPATCH(gaussian)(target.data(), std::ssize(target), seed);
}

}  // namespace tdx::audio
#endif
