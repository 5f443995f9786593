#include "features/spectrum.h"

#include <algorithm>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/spectrum.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "audio/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tdx::features::HWY_NAMESPACE {

using namespace tdx::HWY_NAMESPACE;

int64_t group_size() { return lane_count(); }

void levels(const float* pairs, int64_t count, Level level, float* target) {
  const auto level_at = [&](const float* source) HWY_ATTR {
    Vector re, im;
    hn::LoadInterleaved2(kFloats, source, re, im);
    const auto power = hn::MulAdd(re, re, hn::MulAdd(im, im, hn::Set(kFloats, static_cast<float>(level.epsilon))));
    return level.is_power ? power : hn::Sqrt(power);
  };
  int64_t i = 0;
  for (; i + lane_count() <= count; i += lane_count()) hn::StoreU(level_at(pairs + 2 * i), kFloats, target + i);
  if (i == count) return;
  float rest[2 * hn::MaxLanes(kFloats)] = {};
  std::copy(pairs + 2 * i, pairs + 2 * count, rest);
  PartialVector{count - i}.store(level_at(rest), target + i);
}

// One group of bands for four rows of levels. Four sums keep the multiplier busy, and share each load of weights.
void log_bands(const MelBank::Group& group, const float* rows, int64_t row_step, float floor, float* target,
               int64_t target_step) {
  auto s0 = hn::Zero(kFloats), s1 = s0, s2 = s0, s3 = s0;
  const auto for_each_row = [&](auto visit) HWY_ATTR { visit(0, s0), visit(1, s1), visit(2, s2), visit(3, s3); };
  for (int64_t bin = 0; bin < group.bins; ++bin) {
    const auto weights = hn::LoadU(kFloats, group.weights.data() + bin * lane_count());
    for_each_row([&](int row, auto& sum) HWY_ATTR {
      sum = hn::MulAdd(weights, hn::Set(kFloats, rows[row * row_step + group.first_bin + bin]), sum);
    });
  }
  for_each_row([&](int row, auto& sum) HWY_ATTR {
    // Adding sum - sum keeps a NaN, which Max and Log would hide.
    const auto log = hn::Add(hn::Log(kFloats, hn::Max(sum, hn::Set(kFloats, floor))), hn::Sub(sum, sum));
    hn::StoreU(log, kFloats, target + row * target_step);
  });
}

void whisper_scale(float* logs, int64_t count) {
  constexpr auto kLn10 = std::numbers::ln10_v<float>;
  const auto lowest = hn::Set(kFloats, *std::max_element(logs, logs + count) - 8 * kLn10);
  for_each_vector(count, [&](int64_t i, auto part) HWY_ATTR {
    const auto log = part.load(logs + i), clamped = hn::IfThenElse(hn::Lt(log, lowest), lowest, log);
    part.store(hn::MulAdd(clamped, hn::Set(kFloats, 0.25f / kLn10), hn::Set(kFloats, 1.0f)), logs + i);
  });
}

}  // namespace tdx::features::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::features {

HWY_EXPORT(group_size);
HWY_EXPORT(levels);
HWY_EXPORT(log_bands);
HWY_EXPORT(whisper_scale);

void write_levels(const Tensor& spectrum, Level level, const Tensor& target) {
  HWY_DYNAMIC_DISPATCH(levels)(spectrum.data<float>(), spectrum.numel(), level, target.data<float>());
}

MelBank::MelBank(const Tensor& filters, double floor) : bands_(filters.size(0)), floor_(static_cast<float>(floor)) {
  const int64_t lanes = HWY_DYNAMIC_DISPATCH(group_size)(), bins = filters.size(1);
  const Tensor dense = filters.contiguous();
  const auto weight = [&](int64_t band, int64_t bin) {
    return band < bands_ ? dense.data<float>()[band * bins + bin] : 0;
  };
  for (int64_t first = 0; first < bands_; first += lanes) {
    int64_t begin = bins, end = 0;
    for (int64_t band = first; band < first + lanes; ++band) {
      for (int64_t bin = 0; bin < bins; ++bin) {
        if (weight(band, bin) != 0) begin = std::min(begin, bin), end = std::max(end, bin + 1);
      }
    }
    Group& group = groups_.emplace_back(Group{begin, end - begin});
    for (int64_t bin = begin; bin < end; ++bin) {
      for (int64_t band = first; band < first + lanes; ++band) group.weights.push_back(weight(band, bin));
    }
    used_bins_ = std::max(used_bins_, end);
  }
}

void MelBank::write_log(const Tensor& spectrum, Level level, const Tensor& target) const {
  constexpr int64_t kRows = 4;
  const int64_t frames = spectrum.size(0), bins = spectrum.size(1), lanes = HWY_DYNAMIC_DISPATCH(group_size)();
  const int64_t padded_bands = std::ssize(groups_) * lanes;
  const int64_t wanted_bins = std::min(bins, (used_bins_ + lanes - 1) / lanes * lanes);
  std::vector<float> rows(kRows * bins), logs(kRows * padded_bands);
  for (int64_t first = 0; first < frames; first += kRows) {
    const int64_t count = std::min(kRows, frames - first);
    for (int64_t row = 0; row < count; ++row) {
      HWY_DYNAMIC_DISPATCH(levels)(spectrum.data<float>() + 2 * (first + row) * bins, wanted_bins, level,
                                   &rows[row * bins]);
    }
    for (size_t g = 0; g < groups_.size(); ++g) {
      HWY_DYNAMIC_DISPATCH(log_bands)(groups_[g], rows.data(), bins, floor_, &logs[g * lanes], padded_bands);
    }
    for (int64_t row = 0; row < count; ++row) {
      std::copy_n(&logs[row * padded_bands], bands_, target.data<float>() + (first + row) * bands_);
    }
  }
}

void scale_as_whisper(const Tensor& logs) {
  if (logs.numel() > 0) HWY_DYNAMIC_DISPATCH(whisper_scale)(logs.data<float>(), logs.numel());
}

}  // namespace tdx::features
#endif
