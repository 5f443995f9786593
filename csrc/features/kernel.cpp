// Arrays of vectors need lanes that are counted when compiling.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include "features/kernel.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "support/interrupt.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/kernel.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "features/fft-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using Square = Vector[kLanes];

// Each round takes the even and the odd lanes of neighbouring rows apart.
HWY_INLINE void transpose([[maybe_unused]] Square& rows) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
  for (int64_t width = kLanes; width > 1; width /= 2) {
    Square next;
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      next[i] = hn::ConcatEven(kFloats, rows[2 * i + 1], rows[2 * i]);
      next[i + kLanes / 2] = hn::ConcatOdd(kFloats, rows[2 * i + 1], rows[2 * i]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) rows[i] = next[i];
  }
#endif
}

HWY_INLINE Vector square_root(Vector value) {
#if HWY_TARGET <= HWY_AVX3
  // AVX-512's own root is slow, and one Newton step makes its estimate good to two units in the last place.
  const Vector inverse = hn::ApproximateReciprocalSqrt(hn::Max(value, all(std::numeric_limits<float>::min())));
  const Vector root = hn::Mul(value, inverse);
  return hn::MulAdd(hn::NegMulAdd(root, root, value), hn::Mul(inverse, all(0.5f)), root);
#else
  return hn::Sqrt(value);
#endif
}

int64_t whole_vectors(int64_t count) { return (count + kLanes - 1) / kLanes * kLanes; }

Vector* vectors_of(float* floats) { return reinterpret_cast<Vector*>(floats); }

// The features of kLanes neighbouring frames, with the memory that they take on the way.
class FrameGroup {
 public:
  FrameGroup(const SpectralOptions& options, const FftPlan& plan, int64_t columns)
      : options_(options),
        length_(std::ssize(options.window)),
        fft_(plan),
        stretch_(Tensor::empty({(kLanes - 1) * options.hop_length + whole_vectors(length_)}, DType::float32)),
        levels_(Tensor::empty({whole_vectors(plan.n_fft / 2 + 1), kLanes}, DType::float32)),
        logs_(Tensor::empty({whole_vectors(std::ssize(options.bands)), kLanes}, DType::float32)),
        columns_(columns),
        used_bins_(options.bands.empty() ? columns : 0) {
    for (const Band& band : options.bands) used_bins_ = std::max(used_bins_, band.first_bin + std::ssize(band.weights));
  }

  // Writes `count` rows, kLanes at most.
  void compute(const PaddedWave& wave, int64_t first, int64_t count, float* target) const {
    wave.copy(wave.start_of(first), stretch_);
    const float* frames = stretch_.data<float>();
    if (options_.remove_offset || options_.preemphasis != 0) {
      load_frames<true>(frames);
    } else {
      load_frames<false>(frames);
    }
    take_levels();
    if (options_.bands.empty()) return write_rows(levels_, count, target);
    take_logs();
    write_rows(logs_, count, target);
  }

 private:
  template <bool kFilters>
  void load_frames(const float* frames) const {
    const int64_t hop = options_.hop_length, length = length_;
    const float* window = options_.window.data();
    const Vector preemphasis = all(options_.preemphasis);
    Vector* samples = vectors_of(fft_.samples());
    const Vector offsets = options_.remove_offset ? means_of(frames) : hn::Zero(kFloats);
    Vector previous = hn::Zero(kFloats);
    for (int64_t start = 0; start < length; start += kLanes) {
      Square rows;
      const float* source = frames + start;
#pragma GCC unroll 16
      for (int64_t lane = 0; lane < kLanes; ++lane, source += hop) rows[lane] = hn::LoadU(kFloats, source);
      transpose(rows);
#pragma GCC unroll 16
      for (int64_t i = 0; i < kLanes; ++i) {
        if (start + i >= length) break;
        Vector sample = rows[i];
        if (kFilters) {
          // In Kaldi's order, whose rounding errors show in weak bands.
          const Vector centred = hn::Sub(sample, offsets);
          sample = hn::NegMulAdd(preemphasis, previous, centred);
          previous = centred;
        }
        samples[start + i] = hn::Mul(sample, all(window[start + i]));
      }
    }
    for (int64_t i = length; i < options_.n_fft; ++i) samples[i] = hn::Zero(kFloats);
  }

  Vector means_of(const float* frames) const {
    Square sums;
    for (Vector& sum : sums) sum = hn::Zero(kFloats);
    for (int64_t start = 0; start < length_; start += kLanes) {
      const auto inside = hn::FirstN(kFloats, length_ - start);
#pragma GCC unroll 16
      for (int64_t lane = 0; lane < kLanes; ++lane) {
        const Vector part = hn::LoadU(kFloats, frames + lane * options_.hop_length + start);
        sums[lane] = hn::Add(sums[lane], hn::IfThenElseZero(inside, part));
      }
    }
    transpose(sums);
    Vector total = hn::Zero(kFloats);
    for (const Vector& sum : sums) total = hn::Add(total, sum);
    return hn::Div(total, all(static_cast<float>(length_)));
  }

  void take_levels() const {
    Vector* levels = vectors_of(levels_.data<float>());
    const Vector epsilon = all(options_.epsilon);
    const int64_t used_bins = used_bins_;
    const bool is_power = options_.is_power;
    fft_.transform([&](int64_t k, Complex bin) HWY_ATTR {
      if (k >= used_bins) return;
      const Vector power = hn::MulAdd(bin.re, bin.re, hn::MulAdd(bin.im, bin.im, epsilon));
      levels[k] = is_power ? power : square_root(power);
    });
  }

  void take_logs() const {
    const Vector* levels = vectors_of(levels_.data<float>());
    const std::span logs(vectors_of(logs_.data<float>()), options_.bands.size());
    for (size_t index = 0; index < logs.size(); ++index) {
      const Band& band = options_.bands[index];
      const Vector* level = levels + band.first_bin;
      Vector total = hn::Zero(kFloats);
      for (const float weight : band.weights) total = hn::MulAdd(*level++, all(weight), total);
      logs[index] = total;
    }
    const Vector floor = all(options_.floor);
    for (Vector& value : logs) {
      // Adding value - value keeps a NaN, which Max and Log would hide.
      value = hn::Add(hn::Log(kFloats, hn::Max(value, floor)), hn::Sub(value, value));
    }
  }

  void write_rows(const Tensor& values, int64_t count, float* target) const {
    const int64_t columns = columns_;
    const Vector* vectors = vectors_of(values.data<float>());
    for_each_vector(columns, [&](int64_t start, auto part) HWY_ATTR {
      Square rows;
#pragma GCC unroll 16
      for (int64_t i = 0; i < kLanes; ++i) rows[i] = vectors[start + i];
      transpose(rows);
      for (int64_t lane = 0; lane < count; ++lane) part.store(rows[lane], target + lane * columns + start);
    });
  }

  const SpectralOptions& options_;
  const int64_t length_;
  const Fft fft_;
  const Tensor stretch_, levels_, logs_;
  const int64_t columns_;
  int64_t used_bins_;
};

void compute_all(const SpectralOptions& options, const FftPlan& plan, const PaddedWave& wave, const Tensor& target) {
  const int64_t frames = target.size(0), columns = target.size(1);
  const FrameGroup group(options, plan, columns);
  for (int64_t first = 0; first < frames; first += kLanes) {
    check_interrupt();
    group.compute(wave, first, std::min(kLanes, frames - first), target.data<float>() + first * columns);
  }
}

void whisper_scale(float* logs, int64_t count) {
  constexpr auto kLn10 = std::numbers::ln10_v<float>;
  float largest = -INFINITY;
  Vector largest_lanes = all(largest);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Vector log = hn::LoadU(kFloats, logs + i);
    largest_lanes = hn::IfThenElse(hn::Gt(log, largest_lanes), log, largest_lanes);
  }
  largest = hn::GetLane(hn::MaxOfLanes(kFloats, largest_lanes));
  for (; i < count; ++i) largest = std::max(largest, logs[i]);

  const Vector lowest = all(largest - 8 * kLn10);
  for_each_vector(count, [&](int64_t at, auto part) HWY_ATTR {
    const auto log = part.load(logs + at), clamped = hn::IfThenElse(hn::Lt(log, lowest), lowest, log);
    part.store(hn::MulAdd(clamped, all(0.25f / kLn10), all(1)), logs + at);
  });
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::features {

HWY_EXPORT(compute_all);
HWY_EXPORT(whisper_scale);

void compute_features(const SpectralOptions& options, const FftPlan& plan, const PaddedWave& wave,
                      const Tensor& target) {
  if (target.numel() > 0) HWY_DYNAMIC_DISPATCH(compute_all)(options, plan, wave, target);
}

void scale_as_whisper(const Tensor& logs) { HWY_DYNAMIC_DISPATCH(whisper_scale)(logs.data<float>(), logs.numel()); }

}  // namespace tdx::features
#endif
