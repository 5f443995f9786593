// Reading audio files. Each `source` is a path or the bytes of a file.
#pragma once

#include <map>

#include "audio/decoder.h"
#include "item/transform.h"

namespace tdx::audio {

// Calls `use` with a decoder of the file that `field` names or holds. Errors name that file.
template <class Use>
auto with_decoder(const Item& item, std::string_view field, Use use) {
  const Source source = Source::of(item, field);
  const std::string path = std::holds_alternative<Bytes>(item.at(field)) ? std::string() : item.path(field);
  return naming_errors(source, [&] { return use(*open_decoder(source, path)); });
}

// The frames from `offset` on, for `duration` seconds or until the file ends.
Span frames_within(const Info& info, double offset, std::optional<double> duration);

// As `Decoder::read`, but it refuses too many samples, and any that is not finite.
Tensor decode(Decoder& decoder, Span span);

// `most` frames from a random start, or all of a shorter clip.
Span random_window(int64_t frames, int64_t most, Random& random);

Info info(const Value& source);

// Seconds as float64, from headers read on all cores. A file that can't be read gives NaN.
Tensor durations(const std::vector<std::string>& paths);

// [frames, channels] and the sample rate.
std::pair<Tensor, double> read_audio(const Value& source, DType dtype, double offset, std::optional<double> duration);

// Mono float32 at `rate`: a random window of the clip that an item's `path` names, or all of a shorter one.
Tensor read_window(Item clip, double rate, int64_t frames, Random random);

// The same for its first channel. A result of `most` frames may have been cut.
Tensor read_first_channel(Item clip, double rate, int64_t most);

// Its number, or the field that holds that.
using Channel = std::variant<int64_t, std::string, None>;

// `paired` has the field of each further wave, and the field of its file.
TransformPtr read_audio_transform(Call call, std::string path_key, std::string wave_key, std::string sr_key,
                                  bool as_float32, bool mono, std::optional<double> sample_rate,
                                  std::optional<int64_t> crop, bool keep_bytes, Channel channel,
                                  std::optional<std::map<std::string, std::string>> paired);

}  // namespace tdx::audio
