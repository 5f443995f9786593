// Writing PCM WAV files.
#pragma once

#include "pipeline/item.h"

namespace tdx::audio {

Bytes encode_wav(const Tensor& wave, double sample_rate, int64_t bits);

// The file appears whole or not at all.
void wav_save_pcm(const Tensor& wave, const std::string& path, double sample_rate, int64_t bits);

}  // namespace tdx::audio
