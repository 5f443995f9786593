// read_audio_transform: reading the clip that an item's fields describe, and the files that are paired with it.
#include <cmath>

#include "audio/clip_fields.h"
#include "audio/levels.h"
#include "audio/pairs.h"
#include "audio/read.h"
#include "audio/resample.h"
#include "audio/samples.h"

namespace tdx::audio {
namespace {

// Manifests round their times, so a segment may end a little after its file. Kaldi allows the same.
constexpr double kMostOvershoot = 0.5;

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

std::optional<double> recorded_duration(const Item& item, const ClipFields& fields) {
  const std::optional<double> duration = optional_number(item, fields.duration());
  if (!duration) return std::nullopt;
  return as_recorded(*duration, speed_of(item, fields));
}

Span segment_at(const Info& info, double offset, std::optional<double> duration) {
  if (duration && offset + *duration > info.duration() + kMostOvershoot) {
    throw ValueError("the segment ends at ", offset + *duration, " s, but the file at ", info.duration(), " s");
  }
  return frames_within(info, offset, duration);
}

Span segment_of(const Item& item, const ClipFields& fields, const Info& info) {
  const std::optional<double> offset = optional_number(item, fields.offset());
  return offset ? segment_at(info, *offset, recorded_duration(item, fields)) : Span{0, info.frames};
}

// `origin` says where the number comes from. -1 stands for all channels.
Tensor one_channel(Tensor wave, double channel, const auto&... origin) {
  if (channel == -1) return wave;
  if (!(channel >= 0 && channel < wave.size(1) && channel == std::floor(channel))) {
    throw ValueError(origin..., " is ", channel, ", but its channels are 0 to ", wave.size(1) - 1);
  }
  return wave.size(1) == 1 ? wave : wave.narrow(1, static_cast<int64_t>(channel), 1).clone();
}

Tensor channel_in_field(Tensor wave, const Item& item, const std::string& field) {
  return one_channel(std::move(wave), optional_number(item, field).value_or(-1), "the field '", field, "'");
}

Tensor amplified(Tensor wave, const Item& item, const std::string& field) {
  const auto gain = static_cast<float>(optional_number(item, field).value_or(1));
  if (gain == 1) return wave;
  if (!std::isfinite(gain)) throw ValueError("the field '", field, "' must be finite, not ", gain);
  const Tensor floats = as_floats(wave), scaled = Tensor::empty(wave.shape(), DType::float32);
  scale_and_add(span_of(floats), gain, nullptr, scaled.data<float>());
  return scaled;
}

double rate_of(const Item& item, const ClipFields& fields, const Info& info) {
  const std::optional<double> rate = optional_number(item, fields.read_rate());
  if (rate) require_rate("read_rate", *rate);
  return rate.value_or(info.sample_rate);
}

// Files of two rates can only agree to within a sample of the lower one.
void require_same_length(const Info& first, int64_t first_frames, const Info& paired, int64_t paired_frames) {
  const double difference = first_frames / first.sample_rate - paired_frames / paired.sample_rate;
  if (std::abs(difference) * std::min(first.sample_rate, paired.sample_rate) < 0.999) return;
  throw ValueError("it has ", paired_frames, " samples at ", paired.sample_rate, " Hz, but the clip that it is paired ",
                   "with has ", first_frames, " at ", first.sample_rate, " Hz, so they would not line up");
}

Tensor with_silence_up_to(Tensor wave, int64_t frames) {
  if (wave.size(0) == frames) return wave;
  Dims shape = wave.shape();
  shape[0] = frames - wave.size(0);
  return concatenate({wave, Tensor::zeros(std::move(shape), wave.dtype())}, 0).stored();
}

void follow_speed(Item& item, const ClipFields& paired, double speed) {
  const std::optional<double> duration = optional_number(item, paired.duration());
  if (!duration || speed_of(item, paired) == speed) return;
  item.set(paired.duration(), *duration / speed);
  item.set(paired.read_speed(), speed);
}

// What is read of an item's file. Paired files follow it.
struct Excerpt {
  ClipFields fields;
  Info info;
  Span segment;  // in frames of the file
  double speed, rate;
  Span window;  // in frames of the segment, at that speed and rate
};

struct ReadTransform {
  std::string path_key = "path", wave_key = "wave", sr_key = "sr";
  DType dtype = DType::float32;
  bool mono = false;
  std::optional<double> sample_rate;
  std::optional<int64_t> crop;
  bool keep_bytes = false;
  Channel channel = None();
  std::map<std::string, std::string> paired;

  std::string start_key = wave_key + "_start";

  // The argument chooses among the channels that the item's own field has left.
  Tensor chosen_channel(Tensor wave, const Item& item, const std::string& own_field) const {
    wave = channel_in_field(std::move(wave), item, own_field);
    if (const auto* number = std::get_if<int64_t>(&channel)) return one_channel(std::move(wave), *number, "channel");
    const auto* field = std::get_if<std::string>(&channel);
    if (!field) return wave;
    return one_channel(std::move(wave), item.number(*field), "the field '", *field, "'");
  }

  Tensor finished(Tensor wave, const Resampler& resampler, Span window) const {
    if (mono) wave = mix_down(wave);
    return resampler.changes_nothing() ? wave : resampler.apply(wave, window, dtype);
  }

  Excerpt read_first(Item& item, Decoder& decoder, Random& random) const {
    decoder.confirm_length();
    const ClipFields fields = ClipFields::of_path(item, path_key);
    const double speed = speed_of(item, fields);
    const Span segment = segment_of(item, fields, decoder.info);
    const double rate = sample_rate ? *sample_rate : rate_of(item, fields, decoder.info);
    const Resampler resampler = Resampler::at_speed(speed, decoder.info.sample_rate, rate, segment.count);
    const Span window = random_window(resampler.output_frames(), crop.value_or(INT64_MAX), random);

    const Span needed = resampler.support(window);
    Tensor wave = decode(decoder, {segment.start + needed.start, needed.count});
    wave = amplified(chosen_channel(std::move(wave), item, fields.read_channel()), item, fields.read_gain());
    item.set(wave_key, as_samples(finished(std::move(wave), resampler, window), dtype));
    item.set(sr_key, rate);
    if (crop) item.set(start_key, window.start);
    return {fields, decoder.info, segment, speed, rate, window};
  }

  // A paired file with no offset of its own is the same recording from end to end.
  static Span paired_segment(const Item& item, const ClipFields& fields, const Info& info, const Excerpt& first) {
    const std::optional<double> offset = optional_number(item, fields.offset());
    if (!offset || fields.offset() == first.fields.offset()) {
      require_same_length(first.info, first.info.frames, info, info.frames);
      return segment_of(item, first.fields, info);
    }
    const double first_duration = first.segment.count / first.info.sample_rate;
    const Span segment = segment_at(info, *offset, recorded_duration(item, fields).value_or(first_duration));
    require_same_length(first.info, first.segment.count, info, segment.count);
    return segment;
  }

  void require_same_pace(const Item& item, const ClipFields& fields, const Info& info, const Excerpt& first) const {
    if (optional_number(item, fields.read_speed()).value_or(first.speed) != first.speed) {
      throw ValueError("the fields '", fields.read_speed(), "' and '", first.fields.read_speed(), "' differ; change ",
                       "only the speed of '", path_key, "', which paired files follow");
    }
    if (!sample_rate && rate_of(item, first.fields, info) != first.rate) {
      throw ValueError("it is at ", info.sample_rate, " Hz, but the clip that it is paired with is at ", first.rate,
                       " Hz; pass sample_rate to read both at one rate");
    }
  }

  LazyTensor read_paired(const Item& item, const ClipFields& fields, Decoder& decoder, const Excerpt& first) const {
    decoder.confirm_length();
    require_same_pace(item, fields, decoder.info, first);
    const Span segment = paired_segment(item, fields, decoder.info, first);
    const Resampler resampler = Resampler::at_speed(first.speed, decoder.info.sample_rate, first.rate, segment.count);
    // At another rate it may end a few samples sooner.
    const int64_t end = std::min(first.window.end(), resampler.output_frames());
    const Span window{std::min(first.window.start, end), std::max<int64_t>(end - first.window.start, 0)};

    const Span needed = resampler.support(window);
    Tensor wave = decode(decoder, {segment.start + needed.start, needed.count});
    if (fields.read_channel() != first.fields.read_channel() && optional_number(item, fields.read_channel())) {
      wave = channel_in_field(std::move(wave), item, fields.read_channel());
    } else if (wave.size(1) > 1) {
      wave = chosen_channel(std::move(wave), item, first.fields.read_channel());
    }
    const bool has_own_gain = optional_number(item, fields.read_gain()).has_value();
    wave = amplified(std::move(wave), item, (has_own_gain ? fields : first.fields).read_gain());
    return as_samples(with_silence_up_to(finished(std::move(wave), resampler, window), first.window.count), dtype);
  }

  // `random` is used only to crop.
  void operator()(Item& item, Random& random) const {
    const Excerpt first =
        with_decoder(item, path_key, [&](Decoder& decoder) { return read_first(item, decoder, random); });
    for (const auto& [paired_wave, paired_path] : paired) {
      const ClipFields fields = ClipFields::of_paired_path(item, paired_path);
      const auto read = [&](Decoder& decoder) { return read_paired(item, fields, decoder, first); };
      item.set(paired_wave,
               paired_path == path_key ? item.lazy_tensor(wave_key) : with_decoder(item, paired_path, read));
      item.set(pairing_field(paired_wave), wave_key);
      follow_speed(item, fields, first.speed);
    }
    if (keep_bytes) return;
    release_bytes(item, path_key);
    for (const auto& [paired_wave, paired_path] : paired) release_bytes(item, paired_path);
  }
};

Tensor read_floats(const ReadTransform& read, Item clip, Random random) {
  read(clip, random);
  return as_floats(clip.lazy_tensor(read.wave_key).stored());
}

}  // namespace

Tensor read_window(Item clip, double rate, int64_t frames, Random random) {
  return read_floats({.mono = true, .sample_rate = rate, .crop = frames}, std::move(clip), random);
}

Tensor read_first_channel(Item clip, double rate, int64_t most) {
  return read_floats({.mono = true, .sample_rate = rate, .crop = most, .channel = 0}, std::move(clip), Random(0));
}

TransformPtr read_audio_transform(Call call, std::string path_key, std::string wave_key, std::string sr_key,
                                  bool as_float32, bool mono, std::optional<double> sample_rate,
                                  std::optional<int64_t> crop, bool keep_bytes, Channel channel,
                                  std::optional<std::map<std::string, std::string>> paired) {
  if (sample_rate) require_rate("sample_rate", *sample_rate);
  if (crop) require_positive("crop", *crop);
  if (wave_key == sr_key) throw ValueError("wave_key and sr_key are both '", wave_key, "'");
  if (const auto* number = std::get_if<int64_t>(&channel); number && *number < 0) {
    throw ValueError("channel counts from 0, so it can't be ", *number);
  }
  const DType dtype = as_float32 ? DType::float32 : DType::int32;
  ReadTransform read{path_key, wave_key, sr_key, dtype, mono, sample_rate, crop, keep_bytes, channel};
  if (paired) read.paired = *paired;
  for (const auto& [paired_wave, paired_path] : read.paired) {
    if (paired_wave == wave_key || paired_wave == sr_key) {
      throw ValueError("paired names the field '", paired_wave, "', which this read already writes");
    }
  }
  return std::make_shared<Transform>(std::move(call), std::move(read),
                                     FunctionTraits{.random = crop.has_value(), .unit_field = sr_key});
}

}  // namespace tdx::audio
