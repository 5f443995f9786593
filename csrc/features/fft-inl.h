// The Fourier transform of as many real frames as a vector has lanes. Highway includes this file once for each
// instruction set, hence the odd guard.
#if defined(TDX_FFT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TDX_FFT_INL_H
#undef TDX_FFT_INL_H
#else
#define TDX_FFT_INL_H
#endif

#include <span>

#include "features/butterflies-inl.h"
#include "tensor/tensor.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

// A view of complex points: for each, a vector of real parts and then one of imaginary parts.
struct Points {
  HWY_INLINE Points from(int64_t index) const { return {data + 2 * kLanes * index}; }
  HWY_INLINE Complex operator[](int64_t index) const {
    return {hn::Load(kFloats, from(index).data), hn::Load(kFloats, from(index).data + kLanes)};
  }
  HWY_INLINE void set(int64_t index, Complex value) const {
    hn::Store(value.re, kFloats, from(index).data);
    hn::Store(value.im, kFloats, from(index).data + kLanes);
  }

  float* data;
};

template <int kRadix>
void run_pass(const FftPass& pass, Points points, int64_t count) {
  const int64_t size = pass.size, step = size / kRadix;
  const Factor *roots = pass.roots.data(), *twiddles = pass.twiddles.data();
  for (int64_t block = 0; block < count; block += size) {
    for (int64_t j = 0; j < step; ++j) {
      const Points first = points.from(block + j);
      Complex x[kRadix];
#pragma GCC unroll 8
      for (int r = 0; r < kRadix; ++r) x[r] = first[r * step];
      butterfly(x, roots);
      first.set(0, x[0]);
#pragma GCC unroll 8
      for (int r = 1; r < kRadix; ++r) first.set(r * step, j == 0 ? x[r] : x[r] * twiddles[j * kRadix + r]);
    }
  }
}

inline void run_pass(const FftPass& pass, Points points, int64_t count) {
  switch (pass.radix) {
    case 2:
      return run_pass<2>(pass, points, count);
    case 3:
      return run_pass<3>(pass, points, count);
    case 4:
      return run_pass<4>(pass, points, count);
    case 5:
      return run_pass<5>(pass, points, count);
    case 7:
      return run_pass<7>(pass, points, count);
    default:
      return run_pass<8>(pass, points, count);
  }
}

// Large transforms go depth first, so that the later passes find their points in the fastest cache.
inline void run_passes(std::span<const FftPass> passes, Points points, int64_t count) {
  constexpr int64_t kCachedPoints = 16384 / sizeof(Complex);
  if (count <= kCachedPoints) {
    for (const FftPass& pass : passes) run_pass(pass, points, count);
    return;
  }
  run_pass(passes.front(), points, count);
  const int64_t part = count / passes.front().radix;
  for (int64_t start = 0; start < count; start += part) run_passes(passes.subspan(1), points.from(start), part);
}

class Fft {
 public:
  explicit Fft(const FftPlan& plan)
      : plan_(plan),
        memory_(Tensor::empty({plan.chirp.empty() ? 1 : 3, plan.size + kLanes, 2, kLanes}, DType::float32)) {
    if (!plan.chirp.empty()) prepare_convolution();
  }

  // Where the samples go, as [n_fft, kLanes]. There is room for kLanes more.
  float* samples() const { return array(kWork).data; }

  // Calls `visit(k, bin)` for each k from 0 to n_fft / 2, in any order. It overwrites the samples.
  template <class Visit>
  HWY_INLINE void transform(Visit visit) const {
    const Points work = array(kWork);
    if (!plan_.pairs_samples()) widen_to_complex();
    if (plan_.chirp.empty()) {
      run_passes(plan_.passes, work, plan_.size);
    } else {
      convolve_with_chirp();
    }
    const int32_t* places = plan_.places.data();
    const int64_t points = plan_.points;
    if (!plan_.pairs_samples()) {
      for (int64_t k = 0; k <= points / 2; ++k) visit(k, work[places[k]]);
      return;
    }
    // The even samples were the real parts and the odd ones the imaginary parts. Symmetry tells them apart again.
    const Factor* splitting = plan_.splitting.data();
    for (int64_t k = 0; k <= points / 2; ++k) {
      const Complex low = work[places[k]], high = conjugate(work[places[k == 0 ? 0 : points - k]]);
      const Complex of_even = (low + high) * 0.5f, of_odd = (low - high) * 0.5f * splitting[k];
      visit(k, minus_i(of_even, of_odd));
      visit(points - k, conjugate(plus_i(of_even, of_odd)));
    }
  }

 private:
  enum Array { kWork, kProduct, kChirpSpectrum };

  Points array(Array which) const { return Points{memory_.data<float>()}.from(which * memory_.size(1)); }

  void widen_to_complex() const {
    const Points work = array(kWork);
    for (int64_t k = plan_.points - 1; k >= 0; --k) work.set(k, {hn::Load(kFloats, work.data + k * kLanes), zero().im});
  }

  void prepare_convolution() const {
    const Points spectrum = array(kChirpSpectrum);
    const float scale = 1 / static_cast<float>(plan_.size);
    for (int64_t k = 0; k < plan_.size; ++k) {
      const int64_t distance = std::min(k, plan_.size - k);
      const Factor value = distance < plan_.points ? std::conj(plan_.chirp[distance]) * scale : Factor();
      spectrum.set(k, {all(value.real()), all(value.imag())});
    }
    run_passes(plan_.passes, spectrum, plan_.size);
  }

  // It leaves each frequency where the passes would.
  void convolve_with_chirp() const {
    const Points work = array(kWork), product = array(kProduct), spectrum = array(kChirpSpectrum);
    const std::vector<int32_t>& places = plan_.places;
    for (int64_t k = 0; k < plan_.size; ++k) work.set(k, k < plan_.points ? work[k] * plan_.chirp[k] : zero());
    run_passes(plan_.passes, work, plan_.size);
    // The inverse transform is the forward one between two conjugations.
    for (int64_t k = 0; k < plan_.size; ++k) product.set(k, conjugate(work[places[k]] * spectrum[places[k]]));
    run_passes(plan_.passes, product, plan_.size);
    for (int64_t k = 0; k < plan_.points; ++k) work.set(places[k], conjugate(product[places[k]]) * plan_.chirp[k]);
  }

  const FftPlan& plan_;
  Tensor memory_;
};

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
