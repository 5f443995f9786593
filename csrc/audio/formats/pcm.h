// Uncompressed samples, end to end, as WAV and SPHERE hold them.
#pragma once

#include "audio/decoder.h"

namespace tdx::audio {

enum class Coding { signed_integer, unsigned_integer, floating, mu_law, a_law };

struct PcmLayout {
  int64_t offset;  // of the first sample
  int64_t width;   // of a sample, in bytes
  Coding coding;
  std::endian order;
};

// It fills in `info.encoding`.
DecoderPtr open_pcm(const Source& source, Info info, PcmLayout layout);

}  // namespace tdx::audio
