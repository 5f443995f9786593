// Transforms of a decoded wave. Each keeps the wave's dtype.
#pragma once

#include "pipeline/dataset.h"

namespace tdx::audio {

TransformPtr audio_pcm16_as_float32(std::string wave_key);

TransformPtr resample_transform(double sample_rate, std::string wave_key, std::string sr_key);

TransformPtr normalize_peak(double peak, std::string wave_key);

TransformPtr change_speed(std::vector<double> factors, std::string wave_key);

TransformPtr aligned_crop(int64_t size, int64_t hop_length,
                          std::variant<std::string, std::vector<std::string>> frames_key, std::string wave_key);

// White noise if `noise` is null.
TransformPtr add_noise(std::variant<double, std::tuple<double, double>> snr_db, DatasetPtr noise, double probability,
                       std::string wave_key, std::string sr_key);

}  // namespace tdx::audio
