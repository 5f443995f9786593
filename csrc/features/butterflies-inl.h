// Complex numbers in vector lanes, and their transforms of 2 to 8 points. Highway includes this file once for each
// instruction set, hence the odd guard.
#if defined(TDX_BUTTERFLIES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TDX_BUTTERFLIES_INL_H
#undef TDX_BUTTERFLIES_INL_H
#else
#define TDX_BUTTERFLIES_INL_H
#endif

#include <numbers>

#include "audio/lanes-inl.h"
#include "features/fft_plan.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector all(float value) { return hn::Set(kFloats, value); }

// Each lane belongs to another frame, so no arithmetic ever crosses lanes.
struct Complex {
  Vector re, im;
};

HWY_INLINE Complex operator+(Complex a, Complex b) { return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)}; }
HWY_INLINE Complex operator-(Complex a, Complex b) { return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)}; }
HWY_INLINE Complex operator*(Complex a, Complex b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)), hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}
HWY_INLINE Complex operator*(Complex a, Factor b) { return a * Complex{all(b.real()), all(b.imag())}; }
HWY_INLINE Complex operator*(Complex a, float b) { return {hn::Mul(a.re, all(b)), hn::Mul(a.im, all(b))}; }
HWY_INLINE Complex conjugate(Complex a) { return {a.re, hn::Neg(a.im)}; }
HWY_INLINE Complex zero() { return {hn::Zero(kFloats), hn::Zero(kFloats)}; }
// a + ib and a - ib
HWY_INLINE Complex plus_i(Complex a, Complex b) { return {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)}; }
HWY_INLINE Complex minus_i(Complex a, Complex b) { return {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)}; }

HWY_INLINE void butterfly(Complex (&x)[2], const Factor*) {
  const Complex sum = x[0] + x[1];
  x[1] = x[0] - x[1];
  x[0] = sum;
}

HWY_INLINE void butterfly(Complex (&x)[4], const Factor*) {
  const Complex even_sum = x[0] + x[2], even_difference = x[0] - x[2];
  const Complex odd_sum = x[1] + x[3], odd_difference = x[1] - x[3];
  x[0] = even_sum + odd_sum;
  x[1] = minus_i(even_difference, odd_difference);
  x[2] = even_sum - odd_sum;
  x[3] = plus_i(even_difference, odd_difference);
}

HWY_INLINE void butterfly(Complex (&x)[8], const Factor* roots) {
  Complex even[] = {x[0], x[2], x[4], x[6]}, odd[] = {x[1], x[3], x[5], x[7]};
  butterfly(even, roots);
  butterfly(odd, roots);
  constexpr float kHalfRoot = std::numbers::sqrt2_v<float> / 2;
  const Complex first = minus_i(odd[1], odd[1]) * kHalfRoot, third = minus_i(odd[3], odd[3]) * kHalfRoot;
  x[0] = even[0] + odd[0];
  x[4] = even[0] - odd[0];
  x[1] = even[1] + first;
  x[5] = even[1] - first;
  x[2] = minus_i(even[2], odd[2]);
  x[6] = plus_i(even[2], odd[2]);
  x[3] = minus_i(even[3], third);
  x[7] = plus_i(even[3], third);
}

// For 3, 5 and 7. Points r and kRadix - r meet the same cosines and opposite sines, which halves the work.
template <int kRadix>
HWY_INLINE void butterfly(Complex (&x)[kRadix], const Factor* roots) {
  constexpr int kPairs = kRadix / 2;
  const Complex first = x[0];
  Complex sums[kPairs], differences[kPairs];
#pragma GCC unroll 8
  for (int r = 1; r <= kPairs; ++r) {
    sums[r - 1] = x[r] + x[kRadix - r];
    differences[r - 1] = x[r] - x[kRadix - r];
    x[0] = x[0] + sums[r - 1];
  }
#pragma GCC unroll 8
  for (int k = 1; k <= kPairs; ++k) {
    Complex cosines = first + sums[0] * roots[k].real(), sines = differences[0] * roots[k].imag();
#pragma GCC unroll 8
    for (int r = 2; r <= kPairs; ++r) {
      cosines = cosines + sums[r - 1] * roots[r * k % kRadix].real();
      sines = sines + differences[r - 1] * roots[r * k % kRadix].imag();
    }
    x[k] = plus_i(cosines, sines);
    x[kRadix - k] = minus_i(cosines, sines);
  }
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
