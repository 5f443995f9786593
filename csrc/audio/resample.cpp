#include "audio/resample.h"

#include <soxr.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "audio/samples.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

constexpr double kHighestRate = 1e9, kLargestRatio = 1024;

// Zeros unless the rates are whole numbers whose ratio gives a filter that fits the cache.
std::pair<int64_t, int64_t> small_ratio(double in_rate, double out_rate) {
  constexpr int64_t kLargestTerm = 1280;  // 11,025 Hz against 32,000 Hz
  if (in_rate != std::floor(in_rate) || out_rate != std::floor(out_rate)) return {};
  const auto in = static_cast<int64_t>(in_rate), out = static_cast<int64_t>(out_rate), common = std::gcd(in, out);
  if (std::max(in, out) / common > kLargestTerm) return {};
  return {out / common, in / common};
}

std::shared_ptr<const PolyphaseFilter> filter_for(int64_t up, int64_t down) {
  constexpr size_t kMostFilters = 64;
  // Each thread keeps its own, so there is no lock to contend for or to inherit across a fork.
  thread_local std::map<std::pair<int64_t, int64_t>, std::shared_ptr<const PolyphaseFilter>> filters;
  if (filters.size() > kMostFilters) filters.clear();
  auto& filter = filters[{up, down}];
  if (!filter) filter = std::make_shared<PolyphaseFilter>(up, down);
  return filter;
}

bool has_dense_floats(const Tensor& wave, int64_t start, int64_t count) {
  return wave.dtype() == DType::float32 && wave.stride(0) == 1 && start >= 0 && start + count <= wave.size(0);
}

// The input is `lead` samples of silence and then the 1-D `source`. The 1-D `target` gets the result from sample
// `target_start` on. soxr is fastest when fed in blocks.
void apply_soxr(double in_rate, double out_rate, int64_t lead, const Tensor& source, const Tensor& target,
                int64_t target_start) {
  constexpr int64_t kBlock = 4096;
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_HQ, 0);
  soxr_error_t error = nullptr;
  const std::unique_ptr<soxr, decltype(&soxr_delete)> resampler(
      soxr_create(in_rate, out_rate, 1, &error, nullptr, &quality, nullptr), soxr_delete);
  const Tensor input = Tensor::empty({kBlock}, DType::float32), output = Tensor::empty({kBlock}, DType::float32);
  // Silence follows the clip for as long as it takes, so the length is ours to round.
  for (int64_t read = -lead, written = -target_start; !error && written < target.size(0);) {
    check_interrupt();
    const bool reads_in_place = has_dense_floats(source, read, kBlock);
    const bool writes_in_place = has_dense_floats(target, written, kBlock);
    if (!reads_in_place) copy_with_silence(source, read, input);
    size_t used = 0, made = 0;
    error = soxr_process(resampler.get(), reads_in_place ? source.data<float>() + read : input.data<float>(), kBlock,
                         &used, writes_in_place ? target.data<float>() + written : output.data<float>(), kBlock, &made);
    const int64_t begin = std::max<int64_t>(written, 0), end = std::min<int64_t>(written + made, target.size(0));
    if (!writes_in_place && begin < end) {
      convert_samples(output.narrow(0, begin - written, end - begin), target.narrow(0, begin, end - begin));
    }
    read += static_cast<int64_t>(used);
    written += static_cast<int64_t>(made);
  }
  if (error) throw RuntimeError("soxr failed: ", error);
}

Resampler resampler_for(const Tensor& wave, double in_rate, double out_rate) {
  require_wave(wave);
  require_rate("in_rate", in_rate);
  require_rate("out_rate", out_rate);
  require_within_limit(wave.size(0), 1);
  return {in_rate, out_rate, wave.size(0)};
}

Dims with_frames(const Tensor& wave, int64_t frames) {
  require_within_limit(frames, channels_of(wave));
  Dims shape = wave.shape();
  shape[0] = frames;
  return shape;
}

const std::byte* end_of(const Tensor& tensor) {
  return tensor.address() + extent_of(tensor.shape(), tensor.strides()) * size_of(tensor.dtype());
}

}  // namespace

void require_rate(std::string_view name, double rate) {
  require_positive(name, rate);
  if (rate > kHighestRate) throw ValueError(name, " must be at most ", kHighestRate, ", not ", rate);
}

Resampler::Resampler(double in_rate, double out_rate, int64_t frames)
    : in_rate_(in_rate), out_rate_(out_rate), frames_(frames), output_frames_(frames) {
  if (in_rate == out_rate) return;
  if (!(std::max(in_rate / out_rate, out_rate / in_rate) <= kLargestRatio)) {
    throw ValueError("cannot resample from ", in_rate, " Hz to ", out_rate, " Hz: the largest ratio is ",
                     kLargestRatio);
  }
  output_frames_ = std::llround(static_cast<long double>(frames) * out_rate / in_rate);
  std::tie(up_, down_) = small_ratio(in_rate, out_rate);
  if (up_ > 0 && PolyphaseFilter::is_fastest(up_, down_)) filter_ = filter_for(up_, down_);
}

Resampler Resampler::at_speed(double speed, double in_rate, double out_rate, int64_t frames) {
  if (speed == 1) return {in_rate, out_rate, frames};
  // Six decimals make 1.1 the ratio of whole numbers that it is meant to be.
  constexpr double kScale = 1e6;
  return {in_rate * std::round(speed * kScale), out_rate * kScale, frames};
}

Span Resampler::reach(Span output) const {
  constexpr int64_t kFilterReach = 160;  // at the lower rate; more than either filter needs
  // A window must start where an input and an output fall together, and with other ratios only the first two do.
  if (up_ == 0) return {0, frames_};
  const int64_t margin = kFilterReach * std::max(up_, down_) / up_;
  const int64_t start = (output.start / up_ - margin / down_ - 1) * down_;
  return {start, output.end() * down_ / up_ + margin - start};
}

Span Resampler::support(Span output) const {
  if (changes_nothing()) return output;
  const Span wanted = reach(output);
  const int64_t start = std::clamp<int64_t>(wanted.start, 0, frames_);
  return {start, std::clamp(wanted.end(), start, frames_) - start};
}

void Resampler::apply(const Tensor& source, Span output, const Tensor& target) const {
  if (changes_nothing()) return convert_samples(source, target);
  const int64_t source_start = support(output).start, origin = reach(output).start;
  const int64_t skipped = output.start - (origin == 0 ? 0 : origin / down_ * up_);
  for (int64_t channel = 0; output.count > 0 && channel < channels_of(source); ++channel) {
    const Tensor from = channel_of(source, channel), to = channel_of(target, channel);
    if (filter_) {
      filter_->apply(from, source_start, to, output.start);
    } else {
      apply_soxr(in_rate_, out_rate_, source_start - origin, from, to, skipped);
    }
  }
}

Tensor Resampler::apply(const Tensor& source, Span output, DType dtype) const {
  Tensor target = Tensor::empty(with_frames(source, output.count), dtype);
  apply(source, output, target);
  return target;
}

Tensor allocate_resampled(const Tensor& wave, double in_rate, double out_rate) {
  return Tensor::empty(with_frames(wave, resampler_for(wave, in_rate, out_rate).output_frames()), wave.dtype());
}

bool fits_resampled(const Tensor& wave, double in_rate, double out_rate, const Tensor& target) {
  return target.shape() == with_frames(wave, resampler_for(wave, in_rate, out_rate).output_frames()) &&
         target.dtype() == wave.dtype() && !target.storage()->read_only &&
         extent_of(target.shape(), target.strides()) >= target.numel();
}

void resample(const Tensor& wave, double in_rate, double out_rate, const Tensor& target) {
  const bool overlaps = wave.address() < end_of(target) && target.address() < end_of(wave);
  resampler_for(wave, in_rate, out_rate).apply(overlaps ? wave.clone() : wave, {0, target.size(0)}, target);
}

LazyTensor resample_lazy(const LazyTensor& wave, double in_rate, double out_rate) {
  if (in_rate == out_rate) return wave;
  const Resampler resampler = resampler_for(wave.stored(), in_rate, out_rate);
  return resampler.apply(wave.stored(), {0, resampler.output_frames()}, wave.dtype());
}

LazyTensor play_at_speed(const LazyTensor& wave, double speed) {
  require_within_limit(wave.size(0), 1);
  const Resampler resampler = Resampler::at_speed(speed, 1, 1, wave.size(0));
  if (resampler.changes_nothing()) return wave;
  return resampler.apply(wave.stored(), {0, resampler.output_frames()}, wave.dtype());
}

}  // namespace tdx::audio
