// One opener for each format. `start` is where the format begins in the source, after any tag. `path` is empty for
// bytes.
#pragma once

#include <optional>

#include "audio/decoder.h"

namespace tdx::audio {

DecoderPtr open_wav(const Source& source, int64_t start);
DecoderPtr open_sphere(const Source& source, int64_t start);
DecoderPtr open_flac(const Source& source, int64_t start);
DecoderPtr open_mp3(const Source& source, int64_t start, const std::string& path);
DecoderPtr open_ogg(const Source& source, int64_t start, const std::string& path);
DecoderPtr open_matroska(const Source& source, int64_t start, const std::string& path);
DecoderPtr open_vorbis(const Source& source, int64_t start);
// Null if libsndfile can't open it.
DecoderPtr open_with_sndfile(const Source& source, int64_t start);

// Where the first whole frame starts, if this is MP3.
std::optional<int64_t> first_mp3_frame(const Source& source, int64_t start);

// Raises if a file for libsndfile or FFmpeg is shorter than its header says. `container` is FFmpeg's name, or empty.
void require_stated_size(const Source& source, int64_t start, std::string_view container);

inline constexpr int64_t kId3v1Size = 128;

// Whether a compressed file's header may size an allocation. Any other length is first checked by decoding. Only
// silence packs tighter than this.
inline bool is_plausible(const Info& info, int64_t file_size) {
  constexpr int64_t kMostSamplesPerByte = 128;
  return info.frames > 0 && info.frames / kMostSamplesPerByte <= file_size / info.channels;
}

inline ValueError cut_short(int64_t found, int64_t promised) {
  return ValueError("the file is cut short: it ends after ", found, " of the ", promised, " samples in its header");
}

}  // namespace tdx::audio
