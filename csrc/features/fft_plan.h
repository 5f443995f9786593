// The tables for a Fourier transform of real frames of one size. fft-inl.h does the arithmetic.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace tdx::features {

using Factor = std::complex<float>;

// One step of decimation in frequency. It turns each block of `size` points into `radix` smaller transforms.
struct FftPass {
  int64_t radix, size;
  std::vector<Factor> roots;     // exp(-2πi r / radix)
  std::vector<Factor> twiddles;  // exp(-2πi j r / size), as [size / radix, radix]
};

struct FftPlan {
  explicit FftPlan(int64_t n_fft);

  // A frame of even size is read as half as many complex points, whose transform is then split in two.
  bool pairs_samples() const { return points != n_fft; }

  int64_t n_fft, points;
  std::vector<Factor> splitting;  // exp(-2πi k / n_fft)

  // The passes work in place on `size` points, and leave frequency k at `places[k]`.
  int64_t size;
  std::vector<FftPass> passes;
  std::vector<int32_t> places;

  // Where `points` has a prime factor above 7, the transform is a convolution with this chirp, of a larger `size` that
  // has none (Bluestein's method). Otherwise this is empty, and `size` is `points`.
  std::vector<Factor> chirp;  // exp(-πi k² / points)
};

}  // namespace tdx::features
