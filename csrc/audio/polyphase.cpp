#include "audio/polyphase.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "audio/samples.h"
#include "support/interrupt.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "audio/polyphase.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tdx::audio::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

int64_t group_size() { return 2 * static_cast<int64_t>(hn::Lanes(hn::ScalableTag<float>())); }

// One group of outputs in each of six periods. Twelve sums fill the registers of AVX2, and need only eight loads a tap.
// Each sum adds its taps in order, so the result is the same at any vector width that has FMA.
void filter_six_periods(const float* weights, int64_t taps, const float* input, int64_t input_step, float* output,
                        int64_t output_step) {
  const hn::ScalableTag<float> floats;
  const size_t lanes = hn::Lanes(floats);
  auto a0 = hn::Zero(floats), a1 = a0, a2 = a0, a3 = a0, a4 = a0, a5 = a0;
  auto b0 = a0, b1 = a0, b2 = a0, b3 = a0, b4 = a0, b5 = a0;
  const auto for_each_period = [&](auto visit) HWY_ATTR {
    visit(0, a0, b0);
    visit(1, a1, b1);
    visit(2, a2, b2);
    visit(3, a3, b3);
    visit(4, a4, b4);
    visit(5, a5, b5);
  };
  for (const float* end = input + taps; input < end; ++input, weights += 2 * lanes) {
    const auto first = hn::Load(floats, weights), second = hn::Load(floats, weights + lanes);
    for_each_period([&](int period, auto& a, auto& b) HWY_ATTR {
      const auto sample = hn::Set(floats, input[period * input_step]);
      a = hn::MulAdd(first, sample, a);
      b = hn::MulAdd(second, sample, b);
    });
  }
  for_each_period([&](int period, auto& a, auto& b) HWY_ATTR {
    hn::StoreU(a, floats, output + period * output_step);
    hn::StoreU(b, floats, output + period * output_step + lanes);
  });
}

}  // namespace tdx::audio::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx::audio {

HWY_EXPORT(group_size);
HWY_EXPORT(filter_six_periods);

namespace {

constexpr int64_t kPeriodsAtOnce = 6;

// A Kaiser-windowed sinc, in units of the lower of the two rates. As soxr's HQ, it is flat up to 91.3% of the Nyquist
// frequency, and 125 dB down from 100%.
constexpr double kCutoff = 0.956872, kHalfLength = 96.83, kBeta = 13.04;

double bessel_i0(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > 1e-12 * sum; ++k) sum += term *= x * x / (4.0 * k * k);
  return sum;
}

// One side of the impulse response, at `steps` points for each sample of the lower rate.
std::vector<double> impulse_response(int64_t steps) {
  std::vector<double> response(static_cast<size_t>(std::ceil(kHalfLength * static_cast<double>(steps))));
  const double scale = kCutoff / bessel_i0(kBeta);
  for (size_t i = 0; i < response.size(); ++i) {
    const double time = static_cast<double>(i) / static_cast<double>(steps), angle = std::numbers::pi * kCutoff * time;
    const double window = bessel_i0(kBeta * std::sqrt(1 - time * time / (kHalfLength * kHalfLength)));
    response[i] = scale * window * (i == 0 ? 1 : std::sin(angle) / angle);
  }
  return response;
}

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace

PolyphaseFilter::PolyphaseFilter(int64_t up, int64_t down) : up_(up), down_(down), period_out_(up) {
  const int64_t group = HWY_DYNAMIC_DISPATCH(group_size)();
  // A period's last group wastes the lanes that it doesn't fill.
  while (period_out_ % group != 0 && period_out_ < 8 * group) period_out_ += up;
  period_in_ = period_out_ / up * down;

  // On a common clock, input i is at time i * up and output j at j * down.
  const std::vector<double> response = impulse_response(std::max(up, down));
  const double gain = static_cast<double>(up) / static_cast<double>(std::max(up, down));
  reach_ = divide_up(std::ssize(response), up);
  const int64_t taps = 2 * reach_ + divide_up((group - 1) * down, up) + 1;
  weights_ = Tensor::empty({divide_up(period_out_, group), taps, group}, DType::float32);
  float* weight = weights_.data<float>();
  for (int64_t first = 0; first < period_out_; first += group) {
    starts_.push_back(first * down / up);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t output = first; output < first + group; ++output) {
        const int64_t distance = std::abs((starts_.back() - reach_ + tap) * up - output * down);
        *weight++ = distance < std::ssize(response) ? static_cast<float>(gain * response[distance]) : 0;
      }
    }
  }
}

// Its cost grows with the higher rate and falls with the vectors' width. soxr's FFT is cheapest for large or very
// simple ratios.
bool PolyphaseFilter::is_fastest(int64_t up, int64_t down) {
  const int64_t lanes = HWY_DYNAMIC_DISPATCH(group_size)() / 2;
  const auto [low, high] = std::minmax(up, down);
  return lanes >= 16 ? high <= 3 * low && down != 2 * up : lanes >= 8 && high > 4 && 4 * high <= 7 * low;
}

void PolyphaseFilter::apply(const Tensor& source, int64_t source_start, const Tensor& target,
                            int64_t target_start) const {
  const int64_t taps = weights_.size(1), group = weights_.size(2), target_end = target_start + target.size(0);
  // Blocks stay in the cache, and give the kernel dense floats with silence around them.
  const int64_t block_periods = kPeriodsAtOnce * divide_up(8192, kPeriodsAtOnce * std::max(period_in_, period_out_));
  const Tensor input = Tensor::empty({(block_periods - 1) * period_in_ + starts_.back() + taps}, DType::float32);
  // Periods lie a whole number of groups apart here, so that a last group's spare lanes overwrite nothing.
  const int64_t output_step = weights_.size(0) * group;
  const Tensor output = Tensor::empty({block_periods * output_step}, DType::float32);
  float* const in = input.data<float>();
  float* const out = output.data<float>();

  for (int64_t period = target_start / period_out_; period * period_out_ < target_end; period += block_periods) {
    check_interrupt();
    copy_with_silence(source, period * period_in_ - reach_ - source_start, input);

    const int64_t periods = std::min(block_periods, divide_up(target_end, period_out_) - period);
    for (int64_t done = 0; done < periods; done += kPeriodsAtOnce) {
      for (size_t g = 0; g < starts_.size(); ++g) {
        HWY_DYNAMIC_DISPATCH(filter_six_periods)
        (weights_.data<float>() + g * taps * group, taps, in + done * period_in_ + starts_[g], period_in_,
         out + done * output_step + g * group, output_step);
      }
    }
    for (int64_t row = 1; row < periods && output_step != period_out_; ++row) {
      std::copy_n(out + row * output_step, period_out_, out + row * period_out_);
    }

    const int64_t begin = std::max(period * period_out_, target_start);
    const int64_t count = std::min((period + periods) * period_out_, target_end) - begin;
    convert_samples(output.narrow(0, begin - period * period_out_, count),
                    target.narrow(0, begin - target_start, count));
  }
}

}  // namespace tdx::audio
#endif
