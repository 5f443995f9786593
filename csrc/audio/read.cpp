#include "audio/read.h"

#include <cmath>
#include <limits>

#include "audio/clip_fields.h"
#include "audio/resample.h"
#include "audio/samples.h"
#include "support/parallel.h"

namespace tdx::audio {
namespace {

// Manifests round their times, so a segment may end a little after its file. Kaldi allows the same.
constexpr double kMostOvershoot = 0.5;

template <class Use>
auto with_decoder(const Item& item, std::string_view field, Use use) {
  const Source source = Source::of(item, field);
  const std::string path = std::holds_alternative<Bytes>(item.at(field)) ? std::string() : item.path(field);
  return naming_errors(source, [&] { return use(*open_decoder(source, path)); });
}

void require_time(std::string_view name, double seconds) {
  if (!(seconds >= 0)) throw ValueError(name, " must be zero or more seconds, not ", seconds);
}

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

double speed_of(const Item& item, const ClipFields& fields) {
  const double speed = optional_number(item, fields.read_speed()).value_or(1);
  if (!(speed >= 0.01 && speed <= 100)) {
    throw ValueError("the field '", fields.read_speed(), "' must be from 0.01 to 100, not ", speed);
  }
  return speed;
}

// Whole nanoseconds undo the rounding error of change_speed's division, which could move the end by a sample.
double as_recorded(double duration, double speed) {
  return speed == 1 ? duration : std::round(duration * speed * 1e9) / 1e9;
}

Span segment_of(const Item& item, const ClipFields& fields, double speed, const Info& info) {
  const std::optional<double> offset = optional_number(item, fields.offset());
  if (!offset) return {0, info.frames};
  std::optional<double> duration = optional_number(item, fields.duration());
  if (duration) duration = as_recorded(*duration, speed);
  if (duration && *offset + *duration > info.duration() + kMostOvershoot) {
    throw ValueError("the segment ends at ", *offset + *duration, " s, but the file at ", info.duration(), " s");
  }
  return frames_within(info, *offset, duration);
}

Tensor chosen_channel(const Item& item, const ClipFields& fields, Tensor wave) {
  const double channel = optional_number(item, fields.read_channel()).value_or(-1);
  if (channel == -1) return wave;
  if (!(channel >= 0 && channel < wave.size(1))) {
    throw ValueError("the field '", fields.read_channel(), "' is ", channel, ", but its channels are 0 to ",
                     wave.size(1) - 1);
  }
  return wave.size(1) == 1 ? wave : wave.narrow(1, static_cast<int64_t>(channel), 1).clone();
}

Tensor amplified(const Item& item, const ClipFields& fields, Tensor wave) {
  const auto gain = static_cast<float>(optional_number(item, fields.read_gain()).value_or(1));
  if (gain == 1) return wave;
  if (!std::isfinite(gain)) throw ValueError("the field '", fields.read_gain(), "' must be finite, not ", gain);
  const Tensor scaled = as_floats(wave).clone();
  for (int64_t index = 0; index < scaled.numel(); ++index) scaled.data<float>()[index] *= gain;
  return scaled;
}

double rate_of(const Item& item, const ClipFields& fields, const Info& info) {
  const std::optional<double> rate = optional_number(item, fields.read_rate());
  if (rate) require_rate("read_rate", *rate);
  return rate.value_or(info.sample_rate);
}

struct ReadTransform {
  std::string path_key, wave_key, sr_key;
  DType dtype;
  bool mono;
  std::optional<double> sample_rate;
  std::optional<int64_t> crop;
  bool keep_bytes;

  std::string start_key = wave_key + "_start";

  // `random` is used only to crop.
  void operator()(Item& item, Random& random) const {
    with_decoder(item, path_key, [&](Decoder& decoder) {
      decoder.confirm_length();
      const ClipFields fields = ClipFields::of_path(item, path_key);
      const double speed = speed_of(item, fields);
      const Span segment = segment_of(item, fields, speed, decoder.info);
      const double rate = sample_rate ? *sample_rate : rate_of(item, fields, decoder.info);
      const Resampler resampler = Resampler::at_speed(speed, decoder.info.sample_rate, rate, segment.count);
      const Span window = random_window(resampler.output_frames(), crop.value_or(INT64_MAX), random);

      const Span needed = resampler.support(window);
      Tensor wave = decode(decoder, {segment.start + needed.start, needed.count});
      wave = amplified(item, fields, chosen_channel(item, fields, std::move(wave)));
      if (mono) wave = mix_down(wave);
      if (!resampler.changes_nothing()) wave = resampler.apply(wave, window, dtype);
      item.set(wave_key, as_samples(std::move(wave), dtype));
      item.set(sr_key, rate);
      if (crop) item.set(start_key, window.start);
    });
    if (!keep_bytes) release_bytes(item, path_key);
  }
};

}  // namespace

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

Tensor read_window(Item clip, double rate, int64_t frames, Random random) {
  ReadTransform{"path", "wave", "sr", DType::float32, true, rate, frames, true}(clip, random);
  return as_floats(clip.lazy_tensor("wave").stored());
}

TransformPtr read_audio_transform(Call call, std::string path_key, std::string wave_key, std::string sr_key,
                                  bool as_float32, bool mono, std::optional<double> sample_rate,
                                  std::optional<int64_t> crop, bool keep_bytes) {
  if (sample_rate) require_rate("sample_rate", *sample_rate);
  if (crop) require_positive("crop", *crop);
  if (wave_key == sr_key) throw ValueError("wave_key and sr_key are both '", wave_key, "'");
  const DType dtype = as_float32 ? DType::float32 : DType::int32;
  return std::make_shared<Transform>(
      std::move(call), ReadTransform{path_key, wave_key, sr_key, dtype, mono, sample_rate, crop, keep_bytes},
      FunctionTraits{.random = crop.has_value(), .unit_field = sr_key});
}

}  // namespace tdx::audio
