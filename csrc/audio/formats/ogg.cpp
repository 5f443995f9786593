// The Ogg container. Its codecs' libraries would silently stop at a cut, or at the end of the first stream.
#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

constexpr int64_t kHeaderSize = 27, kSerialOffset = 14, kSegmentsOffset = 26;
constexpr int64_t kLongestPage = kHeaderSize + 255 + 255 * 255;

void require_one_whole_stream(const Source& source, int64_t start) {
  const int64_t from = std::max(start, source.size() - kLongestPage);
  const std::string tail = source.text(from, kLongestPage);
  const size_t found = tail.rfind(std::string_view("OggS\0", 5));
  if (found == tail.npos) throw ValueError("the Ogg file is damaged: it doesn't end with a page");
  const int64_t page = from + static_cast<int64_t>(found);
  const auto segments = static_cast<int64_t>(source.number(page + kSegmentsOffset, 1));
  int64_t size = kHeaderSize + segments;
  for (const uint8_t length : source.text(page + kHeaderSize, segments)) size += length;
  source.require(page, size);
  if (source.number(page + kSerialOffset, 4) != source.number(start + kSerialOffset, 4)) {
    throw ValueError("the Ogg file holds several streams; save each as a file of its own");
  }
}

}  // namespace

DecoderPtr open_ogg(const Source& source, int64_t start) {
  require_one_whole_stream(source, start);
  const auto segments = static_cast<int64_t>(source.number(start + kSegmentsOffset, 1));
  if (source.text(start + kHeaderSize + segments, 7) == "\1vorbis") return open_vorbis(source, start);
  if (DecoderPtr decoder = open_with_sndfile(source, start)) return decoder;
  throw ValueError("the Ogg file is damaged, or holds neither Vorbis nor Opus");
}

}  // namespace tdx::audio
