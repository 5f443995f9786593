// Transforms of a decoded wave. Each keeps the wave's dtype, unless it says otherwise.
#pragma once

#include "item/agreement.h"
#include "item/dataset.h"

namespace tdx::audio {

// For the stages that join waves.
Agreement same_rate();

TransformPtr audio_pcm16_as_float32(Call call, std::string wave_key);

TransformPtr resample_transform(Call call, double sample_rate, std::string wave_key, std::string sr_key);

TransformPtr normalize_peak(Call call, double peak, std::string wave_key);

// The gain stops where a sample would pass `peak`.
TransformPtr normalize_loudness(Call call, double lufs, std::optional<double> peak, std::string wave_key,
                                std::string sr_key);

// Zero mean and unit variance, as float32.
TransformPtr standardize_wave(Call call, std::string wave_key);

TransformPtr trim_silence(Call call, double top_db, int64_t frame_length, int64_t hop_length, std::string wave_key,
                          std::string sr_key);

// An item that has no wave yet is marked, so that reading its file changes the speed.
TransformPtr change_speed(Call call, std::vector<double> factors, std::string wave_key,
                          std::optional<std::string> path_key);

TransformPtr aligned_crop(Call call, int64_t size, int64_t hop_length,
                          std::variant<std::string, std::vector<std::string>> frames_key, std::string wave_key);

// White noise if `noise` is null.
TransformPtr add_noise(Call call, std::variant<double, std::tuple<double, double>> snr_db, DatasetPtr noise,
                       double probability, std::string wave_key, std::string sr_key);

TransformPtr add_reverb(Call call, DatasetPtr responses, double probability, std::string wave_key, std::string sr_key);

}  // namespace tdx::audio
