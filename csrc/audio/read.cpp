#include "audio/read.h"

#include <cmath>
#include <limits>

#include "audio/samples.h"
#include "support/parallel.h"

namespace tdx::audio {
namespace {

void require_time(std::string_view name, double seconds) {
  if (!(seconds >= 0)) throw ValueError(name, " must be zero or more seconds, not ", seconds);
}

}  // namespace

Span frames_within(const Info& info, double offset, std::optional<double> duration) {
  require_time("offset", offset);
  require_time("duration", duration.value_or(0));
  const auto frames = static_cast<double>(info.frames);
  const double start = std::round(offset * info.sample_rate);
  if (start > frames) throw ValueError("the offset of ", offset, " s is past its end at ", info.duration(), " s");
  const double count = std::min(frames - start, duration ? std::round(*duration * info.sample_rate) : frames);
  return {static_cast<int64_t>(start), static_cast<int64_t>(count)};
}

Tensor decode(Decoder& decoder, Span span) {
  require_within_limit(span.count, decoder.info.channels);
  Tensor samples = decoder.read(span);
  if (samples.dtype() != DType::float32) return samples;
  if (const std::optional<int64_t> index = first_non_finite(samples)) {
    throw ValueError("sample ", span.start + *index / decoder.info.channels, " is NaN or infinite");
  }
  return samples;
}

Span random_window(int64_t frames, int64_t most, Random& random) {
  return most < frames ? Span{random.between(0, frames - most), most} : Span{0, frames};
}

Info info(const Value& source) {
  return with_decoder({{"path", source}}, "path", [](const Decoder& decoder) { return decoder.info; });
}

Tensor durations(const std::vector<std::string>& paths) {
  const Tensor seconds = Tensor::empty({std::ssize(paths)}, DType::float64);
  parallel_for(paths.size(), [&](size_t index) {
    try {
      seconds.data<double>()[index] = info(paths[index]).duration();
    } catch (const std::exception&) {
      seconds.data<double>()[index] = std::numeric_limits<double>::quiet_NaN();
    }
  });
  return seconds;
}

std::pair<Tensor, double> read_audio(const Value& source, DType dtype, double offset, std::optional<double> duration) {
  require_sample_type(dtype);
  return with_decoder({{"path", source}}, "path", [&](Decoder& decoder) {
    decoder.confirm_length();
    Tensor wave = as_samples(decode(decoder, frames_within(decoder.info, offset, duration)), dtype).value();
    // It may be a view of the caller's bytes.
    return std::pair(wave.is_exclusive() ? wave : wave.clone(), decoder.info.sample_rate);
  });
}

}  // namespace tdx::audio
