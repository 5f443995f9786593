// Overlap-save, in which one FFT does the work of eight:
// - The taps are real, so a complex signal carries two blocks, one as its real part and one as its imaginary part.
// - Four neighbouring samples fill the lanes of a vector, so each lane is a signal at a quarter of the rate. Lane j of
//   the result is the sum, over i, of the wave's lane i filtered by the taps' lane j - i. Below 0, that stands for lane
//   j - i + 4, one step later.
#include "audio/convolve.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <numbers>

#include "audio/lane_fft.h"
#include "audio/samples.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

using Complex = std::complex<Lanes>;
constexpr int kLanes = Lanes::kCount;

struct Plan {
  explicit Plan(int64_t bins) : fft(bins, false) {
    for (int64_t bin = 0; bin < bins; ++bin) delays.emplace_back(std::polar(1.0, -2 * std::numbers::pi * bin / bins));
  }

  LaneFft fft;
  std::vector<std::complex<float>> delays;  // what a delay of one step does to each bin
};

// Its tables cost more than a transform, so they are kept. No lock guards them, since a fork could leave it taken.
const Plan& plan_for(int64_t bins) {
  static std::array<std::atomic<const Plan*>, 64> plans;
  std::atomic<const Plan*>& kept = plans.at(std::countr_zero(static_cast<uint64_t>(bins)));
  const Plan* plan = kept.load();
  if (plan) return *plan;
  auto fresh = std::make_unique<const Plan>(bins);
  return kept.compare_exchange_strong(plan, fresh.get()) ? *fresh.release() : *plan;
}

// The power of two that takes the least work.
int64_t block_size(int64_t frames, int64_t taps) {
  const auto work = [&](int64_t size) {
    const int64_t step = 2 * (size - taps + 1), transforms = 1 + 2 * ((frames + step - 1) / step);
    return static_cast<double>(transforms * size) * std::log2(size);
  };
  const auto least = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(taps, 256))));
  return std::ranges::min({least, 2 * least, 4 * least}, {}, work);
}

// The circular convolution of two blocks at a time.
class BlockFilter {
 public:
  BlockFilter(std::span<const float> taps, int64_t size)
      : bins_(size / kLanes),
        plan_(plan_for(bins_)),
        blocks_(Tensor::zeros({2, size}, DType::float32)),
        signal_(room_for<Complex>()),
        spectrum_(room_for<Complex>()),
        response_(room_for<Response>()) {
    std::ranges::copy(taps, blocks_.data<float>());
    transform_blocks();
    const Lanes scale = 1.0 / static_cast<double>(bins_);
    const Complex* const spectrum = spectrum_.data<Complex>();
    Response* const response = response_.data<Response>();
    for (int64_t bin = 0; bin < bins_; ++bin) {
      const Complex now = spectrum[bin] * scale;
      const Complex later = now * Complex(plan_.delays[bin].real(), plan_.delays[bin].imag());
      later.real().store(response[bin].real);
      later.imag().store(response[bin].imag);
      now.real().store(response[bin].real + kLanes);
      now.imag().store(response[bin].imag + kLanes);
    }
  }

  // Block 0 or 1, which `apply` changes in place.
  Tensor block(int64_t index) const { return blocks_.select(0, index); }

  void apply() {
    transform_blocks();
    Complex *const spectrum = spectrum_.data<Complex>(), *const signal = signal_.data<Complex>();
    const Response* const response = response_.data<Response>();
    // Swapping the two parts, before and after, makes the forward transform an inverse one.
    for (int64_t bin = 0; bin < bins_; ++bin) {
      const auto term = [&](int lane) {
        return Complex(spectrum[bin].real().spread(lane), spectrum[bin].imag().spread(lane)) * response[bin].from(lane);
      };
      const Complex sum = (term(0) + term(1)) + (term(2) + term(3));
      spectrum[bin] = {sum.imag(), sum.real()};
    }
    plan_.fft.transform(spectrum, signal);
    float *const first = block(0).data<float>(), *const second = block(1).data<float>();
    for (int64_t step = 0; step < bins_; ++step) {
      signal[step].imag().store(first + step * kLanes);
      signal[step].real().store(second + step * kLanes);
    }
  }

 private:
  // One bin of the taps' lanes -4 to 3.
  struct Response {
    float real[2 * kLanes], imag[2 * kLanes];

    // What carries one lane of the wave into each lane of the result.
    Complex from(int lane) const { return {Lanes::load(real + kLanes - lane), Lanes::load(imag + kLanes - lane)}; }
  };

  // A tensor's memory is recycled.
  template <class Bin>
  Tensor room_for() const {
    return Tensor::empty({bins_, sizeof(Bin) / sizeof(float)}, DType::float32);
  }

  void transform_blocks() {
    const float *const first = block(0).data<float>(), *const second = block(1).data<float>();
    Complex* const signal = signal_.data<Complex>();
    for (int64_t step = 0; step < bins_; ++step) {
      signal[step] = {Lanes::load(first + step * kLanes), Lanes::load(second + step * kLanes)};
    }
    plan_.fft.transform(signal, spectrum_.data<Complex>());
  }

  const int64_t bins_;
  const Plan& plan_;
  const Tensor blocks_, signal_, spectrum_, response_;
};

}  // namespace

Tensor convolve(const Tensor& wave, std::span<const float> taps, int64_t origin) {
  const int64_t frames = wave.size(0);
  // Taps that are further from the origin than the wave is long reach nothing.
  const int64_t before = std::min(origin, frames), after = std::min(std::ssize(taps) - origin - 1, frames);
  const int64_t overlap = before + after, size = block_size(frames, overlap + 1), step = size - overlap;
  BlockFilter filter(taps.subspan(origin - before, overlap + 1), size);

  const Tensor result = Tensor::empty(wave.shape(), DType::float32);
  for (int64_t channel = 0; channel < channels_of(wave); ++channel) {
    const Tensor source = channel_of(wave, channel), target = channel_of(result, channel);
    for (int64_t start = 0; start < frames; start += 2 * step) {
      check_interrupt();
      for (const int64_t index : {0, 1}) copy_with_silence(source, start + index * step - after, filter.block(index));
      filter.apply();
      for (const int64_t index : {0, 1}) {
        const int64_t first = start + index * step, count = std::min(step, frames - first);
        if (count > 0) convert_samples(filter.block(index).narrow(0, overlap, count), target.narrow(0, first, count));
      }
    }
  }
  return result;
}

}  // namespace tdx::audio
