// libsndfile and FFmpeg take a file that is cut short for a shorter recording. Its header still tells the true size.
#include <algorithm>

#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

constexpr auto kBig = std::endian::big, kLittle = std::endian::little;

// A file that is a row of chunks, each with a name and a size.
struct Chunks {
  int64_t first;
  int name_width, size_width;
  std::endian order;
  bool size_counts_header;
  int64_t alignment;
  std::string_view sound;  // how the name of the chunk with the sound starts
};

constexpr Chunks kAiff{12, 4, 4, kBig, false, 2, "SSND"};
constexpr Chunks kSvx{12, 4, 4, kBig, false, 2, "BODY"};
constexpr Chunks kCaf{8, 4, 8, kBig, false, 1, "data"};
constexpr Chunks kWave64{40, 16, 8, kLittle, true, 8, "data"};
constexpr Chunks kAsf{0, 16, 8, kLittle, true, 1, "\x36\x26\xb2\x75"};

// A program that writes to a pipe can't go back to fill a size in, so it puts a huge one.
bool is_placeholder(uint64_t size, int width) { return size >= (uint64_t{0x7e} << (8 * width - 8)); }

void require_sound_chunk(const Source& source, int64_t start, const Chunks& chunks) {
  const int64_t header = chunks.name_width + chunks.size_width;
  for (int64_t at = start + chunks.first;;) {
    const uint64_t stated = source.number(at + chunks.name_width, chunks.size_width, chunks.order);
    if (is_placeholder(stated, chunks.size_width)) return;
    const int64_t size = std::max(static_cast<int64_t>(stated) + (chunks.size_counts_header ? 0 : header), header);
    source.require(at, size);
    if (source.text(at, chunks.name_width).starts_with(chunks.sound)) return;
    at += (size + chunks.alignment - 1) / chunks.alignment * chunks.alignment;
  }
}

void require_au_data(const Source& source, int64_t start, std::endian order) {
  const uint64_t offset = source.number(start + 4, 4, order), size = source.number(start + 8, 4, order);
  if (!is_placeholder(size, 4)) source.require(start, static_cast<int64_t>(offset + size));
}

void require_mp4_boxes(const Source& source, int64_t start) {
  constexpr int64_t kHeader = 8, kHasLongSize = 1;
  for (int64_t at = start, size; source.size() - at >= kHeader; at += size) {
    size = static_cast<int64_t>(source.number(at, 4, kBig));
    if (size == kHasLongSize) size = static_cast<int64_t>(source.number(at + kHeader, 8, kBig));
    if (size < kHeader) return;  // 0 stands for the rest of the file
    const std::string name = source.text(at + 4, 4);
    if (name == "mdat" || name == "moov" || name == "moof") source.require(at, size);
    if (size > source.size() - at) return;  // some phones append data of their own
  }
}

}  // namespace

void require_stated_size(const Source& source, int64_t start, std::string_view container) {
  const std::string magic = source.text(start, 4), kind = source.text(start + 8, 4);
  if (magic == "FORM" && (kind == "AIFF" || kind == "AIFC")) return require_sound_chunk(source, start, kAiff);
  if (magic == "FORM" && (kind == "8SVX" || kind == "16SV")) return require_sound_chunk(source, start, kSvx);
  if (magic == "caff") return require_sound_chunk(source, start, kCaf);
  if (magic == "riff") return require_sound_chunk(source, start, kWave64);
  if (magic == ".snd") return require_au_data(source, start, kBig);
  if (magic == "dns.") return require_au_data(source, start, kLittle);
  if (container == "asf") return require_sound_chunk(source, start, kAsf);
  if (container == "mp4") return require_mp4_boxes(source, start);
}

}  // namespace tdx::audio
