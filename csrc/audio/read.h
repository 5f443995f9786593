// Reading audio files. Each `source` is a path or the bytes of a file.
#pragma once

#include "audio/decoder.h"
#include "item/transform.h"

namespace tdx::audio {

// `most` frames from a random start, or all of a shorter clip.
Span random_window(int64_t frames, int64_t most, Random& random);

Info info(const Value& source);

// Seconds as float64, from headers read on all cores. A file that can't be read gives NaN.
Tensor durations(const std::vector<std::string>& paths);

// [frames, channels] and the sample rate.
std::pair<Tensor, double> read_audio(const Value& source, DType dtype, double offset, std::optional<double> duration);

// Mono float32 at `rate`: a random window of the clip that an item's `path` names, or all of a shorter one.
Tensor read_window(Item clip, double rate, int64_t frames, Random random);

TransformPtr read_audio_transform(Call call, std::string path_key, std::string wave_key, std::string sr_key,
                                  bool as_float32, bool mono, std::optional<double> sample_rate,
                                  std::optional<int64_t> crop, bool keep_bytes);

}  // namespace tdx::audio
