#include "features/stretch.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/stretch.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

#include "audio/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

// Keys' cubic kernel, for distances of up to 2.
HWY_INLINE float cubic(float distance) {
  constexpr float kSlope = -0.75f;
  if (distance <= 1) return ((kSlope + 2) * distance - (kSlope + 3)) * distance * distance + 1;
  return kSlope * (((distance - 5) * distance + 8) * distance - 4);
}

void stretch_rows(const float* source, int64_t source_rows, float* target, int64_t target_rows, int64_t bins) {
  const double step = static_cast<double>(source_rows) / static_cast<double>(target_rows);
  for (int64_t row = 0; row < target_rows; ++row) {
    const double position = (static_cast<double>(row) + 0.5) * step - 0.5;
    const int64_t before = static_cast<int64_t>(position + 1) - 1;  // rounds down, since it is above -1
    const auto past = static_cast<float>(position - static_cast<double>(before));
    const auto neighbour = [&](int64_t shift) {
      return source + std::clamp<int64_t>(before + shift, 0, source_rows - 1) * bins;
    };
    const float* const rows[] = {neighbour(-1), neighbour(0), neighbour(1), neighbour(2)};
    const float weights[] = {cubic(1 + past), cubic(past), cubic(1 - past), cubic(2 - past)};
    for_each_vector(bins, [&](int64_t bin, auto part) HWY_ATTR {
      const auto term = [&](int i) HWY_ATTR { return hn::Mul(part.load(rows[i] + bin), hn::Set(kFloats, weights[i])); };
      part.store(hn::Add(hn::Add(term(0), term(1)), hn::Add(term(2), term(3))), target + row * bins + bin);
    });
  }
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::features {

HWY_EXPORT(stretch_rows);

void stretch(const Tensor& source, const Tensor& target) {
  HWY_DYNAMIC_DISPATCH(stretch_rows)
  (source.data<float>(), source.size(0), target.data<float>(), target.size(0), source.size(1));
}

}  // namespace tdx::features
#endif
