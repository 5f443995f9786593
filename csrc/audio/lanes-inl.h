// Loops over floats of any count. Highway includes this file once for each instruction set, hence the odd guard.
#if defined(TDX_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TDX_LANES_INL_H
#undef TDX_LANES_INL_H
#else
#define TDX_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>

HWY_BEFORE_NAMESPACE();
namespace tdx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;

inline int64_t lane_count() { return static_cast<int64_t>(hn::Lanes(kFloats)); }

struct WholeVector {
  HWY_INLINE Vector load(const float* source) const { return hn::LoadU(kFloats, source); }
  HWY_INLINE void store(Vector vector, float* target) const { hn::StoreU(vector, kFloats, target); }
  HWY_INLINE Vector broadcast(float value) const { return hn::Set(kFloats, value); }
};

// It touches only `count` floats. The other lanes load as zero.
struct PartialVector {
  HWY_INLINE Vector load(const float* source) const {
    float lanes[hn::MaxLanes(kFloats)] = {};
    std::copy_n(source, count, lanes);
    return hn::LoadU(kFloats, lanes);
  }
  HWY_INLINE void store(Vector vector, float* target) const {
    float lanes[hn::MaxLanes(kFloats)];
    hn::StoreU(vector, kFloats, lanes);
    std::copy_n(lanes, count, target);
  }
  HWY_INLINE Vector broadcast(float value) const {
    return hn::IfThenElseZero(hn::FirstN(kFloats, count), hn::Set(kFloats, value));
  }

  int64_t count;
};

// Calls `visit(index, part)`, where `part` loads and stores the vector at that index.
template <class Visit>
HWY_INLINE void for_each_vector(int64_t count, Visit visit) {
  int64_t i = 0;
  for (; i + lane_count() <= count; i += lane_count()) visit(i, WholeVector{});
  if (i < count) visit(i, PartialVector{count - i});
}

}  // namespace tdx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
