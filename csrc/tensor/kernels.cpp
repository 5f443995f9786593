#include "tensor/kernels.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tdx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Fills `target` with whole aligned vectors from `vector_at(i)`, and leaves both ragged ends to `edge(i, count)`.
template <class Lane, class VectorAt, class Edge>
HWY_INLINE void fill(Lane* target, int64_t count, Stores stores, VectorAt vector_at, Edge edge) {
  if (count <= 0) return;
  const hn::ScalableTag<Lane> tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  int64_t i = std::min<int64_t>(count, -reinterpret_cast<uintptr_t>(target) % (lanes * sizeof(Lane)) / sizeof(Lane));
  edge(0, i);
  if (stores == Stores::streaming) {
    for (; i + lanes <= count; i += lanes) hn::Stream(vector_at(i), tag, target + i);
    hwy::FlushStream();
  } else {
    for (; i + lanes <= count; i += lanes) hn::Store(vector_at(i), tag, target + i);
  }
  edge(i, count - i);
}

void convert(const int16_t* source, float* target, int64_t count, Stores stores) {
  constexpr float kScale = 1.0f / 32768;
  const hn::ScalableTag<float> floats;
  const hn::Rebind<int32_t, decltype(floats)> ints;
  const hn::Rebind<int16_t, decltype(floats)> shorts;
  const auto vector_at = [=](int64_t i) HWY_ATTR {
    return hn::Mul(hn::ConvertTo(floats, hn::PromoteTo(ints, hn::LoadU(shorts, source + i))), hn::Set(floats, kScale));
  };
  fill(target, count, stores, vector_at, [=](int64_t start, int64_t size) {
    for (int64_t i = start; i < start + size; ++i) {
      int16_t sample;  // samples inside a file's bytes need not be aligned
      std::memcpy(&sample, reinterpret_cast<const std::byte*>(source) + 2 * i, sizeof sample);
      target[i] = sample * kScale;
    }
  });
}

void stream_copy(const uint8_t* source, uint8_t* target, int64_t count) {
  fill(
      target, count, Stores::streaming,
      [=](int64_t i) HWY_ATTR { return hn::LoadU(hn::ScalableTag<uint8_t>(), source + i); },
      [=](int64_t start, int64_t size) { std::memcpy(target + start, source + start, size); });
}

void stream_zeros(uint8_t* target, int64_t count) {
  fill(
      target, count, Stores::streaming, [](int64_t) HWY_ATTR { return hn::Zero(hn::ScalableTag<uint8_t>()); },
      [=](int64_t start, int64_t size) { std::memset(target + start, 0, size); });
}

}  // namespace tdx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx {

HWY_EXPORT(convert);
HWY_EXPORT(stream_copy);
HWY_EXPORT(stream_zeros);

Stores stores_for(int64_t output_bytes) {
  return output_bytes >= int64_t{4} << 20 ? Stores::streaming : Stores::cached;
}

void pcm16_to_float(const int16_t* source, float* target, int64_t count, Stores stores) {
  HWY_DYNAMIC_DISPATCH(convert)(source, target, count, stores);
}

void copy_bytes(const std::byte* source, std::byte* target, int64_t count, Stores stores) {
  if (stores == Stores::cached) return void(std::memcpy(target, source, count));
  HWY_DYNAMIC_DISPATCH(stream_copy)(reinterpret_cast<const uint8_t*>(source), reinterpret_cast<uint8_t*>(target),
                                    count);
}

void zero_bytes(std::byte* target, int64_t count, Stores stores) {
  if (stores == Stores::cached) return void(std::memset(target, 0, count));
  HWY_DYNAMIC_DISPATCH(stream_zeros)(reinterpret_cast<uint8_t*>(target), count);
}

}  // namespace tdx
#endif
