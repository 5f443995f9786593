// The Decoder of the formats that FFmpeg reads. torchdataxx/_containers does the work, through PyAV.
#pragma once

#include "audio/decoder.h"

namespace tdx::python {

audio::DecoderPtr open_container(const Source& source, const std::vector<int64_t>& starts, const std::string& path,
                                 const std::string& format);

}  // namespace tdx::python
