#include "features/standardize.h"

#include <algorithm>
#include <cmath>

#include "features/field.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/standardize.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

#include "audio/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

void sum_deviations(const float* rows, int64_t count, int64_t bins, const float* centres, bool squared, float* sums) {
  for_each_vector(bins, [&](int64_t bin, auto part) HWY_ATTR {
    const auto centre = part.load(centres + bin);
    auto sum = hn::Zero(kFloats);
    for (int64_t row = 0; row < count; ++row) {
      const auto deviation = hn::Sub(part.load(rows + row * bins + bin), centre);
      sum = squared ? hn::MulAdd(deviation, deviation, sum) : hn::Add(deviation, sum);
    }
    part.store(sum, sums + bin);
  });
}

void rescale(const float* rows, int64_t count, int64_t bins, const float* means, const float* gains, float* target) {
  for (int64_t start = 0; start < count * bins; start += bins) {
    for_each_vector(bins, [&](int64_t bin, auto part) HWY_ATTR {
      const auto deviation = hn::Sub(part.load(rows + start + bin), part.load(means + bin));
      part.store(hn::Mul(deviation, part.load(gains + bin)), target + start + bin);
    });
  }
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::features {

HWY_EXPORT(sum_deviations);
HWY_EXPORT(rescale);

namespace {

// For each bin, the mean of its distance from `centres`, or of the square of that.
std::vector<double> mean_deviations(const float* rows, int64_t count, const std::vector<float>& centres, bool squared) {
  constexpr int64_t kBlock = 64;  // it stays in the cache, and its float32 sums stay accurate
  const int64_t bins = std::ssize(centres);
  std::vector<double> means(bins);
  std::vector<float> sums(bins);
  for (int64_t row = 0; row < count; row += kBlock) {
    HWY_DYNAMIC_DISPATCH(sum_deviations)
    (rows + row * bins, std::min(kBlock, count - row), bins, centres.data(), squared, sums.data());
    for (int64_t bin = 0; bin < bins; ++bin) means[bin] += sums[bin];
  }
  for (double& mean : means) mean /= static_cast<double>(count);
  return means;
}

// Measured from the first frame, so that a constant bin has exactly its value as its mean.
std::vector<float> means_of(const float* rows, int64_t count, int64_t bins) {
  std::vector<float> means(rows, rows + bins);
  const std::vector<double> shifts = mean_deviations(rows, count, means, false);
  for (int64_t bin = 0; bin < bins; ++bin) means[bin] = static_cast<float>(means[bin] + shifts[bin]);
  return means;
}

std::vector<float> gains_of(const float* rows, int64_t count, const std::vector<float>& means) {
  constexpr double kEpsilon = 1e-10;
  std::vector<float> gains;
  for (const double variance : mean_deviations(rows, count, means, true)) {
    gains.push_back(static_cast<float>(1 / std::sqrt(variance + kEpsilon)));
  }
  return gains;
}

}  // namespace

TransformPtr standardize_features(Call call, std::string key, bool variance) {
  return make_transform(std::move(call), [=](Item& item) {
    const Tensor frames = frames_of(item, key), result = Tensor::empty(frames.shape(), DType::float32);
    const int64_t count = item.lazy_tensor(key).own_rows(), bins = frames.size(1);
    if (count > 0) {
      const float* const rows = frames.data<float>();
      const std::vector<float> means = means_of(rows, count, bins);
      if (!std::ranges::all_of(means, [](float mean) { return std::isfinite(mean); })) {
        throw ValueError("the field '", key, "' holds NaN or infinity");
      }
      const std::vector<float> gains = variance ? gains_of(rows, count, means) : std::vector<float>(bins, 1);
      HWY_DYNAMIC_DISPATCH(rescale)(rows, count, bins, means.data(), gains.data(), result.data<float>());
    }
    std::fill_n(result.data<float>() + count * bins, result.numel() - count * bins, 0.0f);
    item.set(key, LazyTensor(result).with_own_rows(count));
  });
}

}  // namespace tdx::features
#endif
