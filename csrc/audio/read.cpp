#include "audio/read.h"

#include <cmath>
#include <limits>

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
  return naming_errors(source, [&] { return use(*open_decoder(source)); });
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
  return decoder.read(span);
}

struct ReadTransform {
  std::string path_key, wave_key, sr_key;
  DType dtype;
  bool mono;
  std::optional<double> sample_rate;
  std::optional<int64_t> crop;
  bool keep_bytes;

  // A field `path_ref`, as rotary_cache adds it, goes with `offset_ref` and `duration_ref`.
  std::string suffix = path_key.starts_with("path") ? path_key.substr(4) : "";
  std::string start_key = wave_key + "_start";

  Span segment_of(const Item& item, const Info& info) const {
    const std::string own = item.find("offset" + suffix) ? suffix : "";
    if (own.empty() && path_key != "path" && item.find("path")) return {0, info.frames};  // it is that file's offset
    const auto seconds = [&](const std::string& name) -> std::optional<double> {
      const Value* value = item.find(name);
      return value && !std::holds_alternative<None>(*value) ? std::optional(item.number(name)) : std::nullopt;
    };
    const std::optional<double> offset = seconds("offset" + own);
    if (!offset) return {0, info.frames};
    const std::optional<double> duration = seconds("duration" + own);
    if (duration && *offset + *duration > info.duration() + kMostOvershoot) {
      throw ValueError("the segment ends at ", *offset + *duration, " s, but the file at ", info.duration(), " s");
    }
    return frames_within(info, *offset, duration);
  }

  // `random` is used only to crop.
  void operator()(Item& item, Random& random) const {
    with_decoder(item, path_key, [&](Decoder& decoder) {
      decoder.confirm_length();
      const Span segment = segment_of(item, decoder.info);
      const double rate = sample_rate.value_or(decoder.info.sample_rate);
      const Resampler resampler(decoder.info.sample_rate, rate, segment.count);
      const Span window = random_window(resampler.output_frames(), crop.value_or(INT64_MAX), random);

      const Span needed = resampler.support(window);
      Tensor wave = decode(decoder, {segment.start + needed.start, needed.count});
      if (mono) wave = mix_down(wave);
      if (rate != decoder.info.sample_rate) wave = resampler.apply(wave, window, dtype);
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
