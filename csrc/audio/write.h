// Writing PCM WAV files.
#pragma once

#include "item/item.h"

namespace tdx::audio {

// `as_float` stores float32 in place of integers, and needs 32 bits.
Bytes encode_wav(const Tensor& wave, double sample_rate, int64_t bits, bool as_float = false);

// The file appears whole or not at all.
void wav_save_pcm(const Tensor& wave, const std::string& path, double sample_rate, int64_t bits);

}  // namespace tdx::audio
