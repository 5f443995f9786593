// The Ogg container. Its codecs' libraries would silently stop at a cut, or at the end of the first stream.
#include "audio/formats/formats.h"
#include "audio/walk_cache.h"
#include "support/interrupt.h"

namespace tdx::audio {
namespace {

constexpr int64_t kPageHeaderSize = 27, kFlagsOffset = 5, kSegmentsOffset = 26, kMostSegments = 255;
constexpr int kBeginsStream = 2, kEndsStream = 4;

// Only a walk finds them all, since streams that follow each other may have the same serial number.
Walk find_whole_streams(const Source& source, int64_t start) {
  int64_t begun = 0, ended = 0, page = start;
  std::vector<int64_t> links;
  while (true) {
    check_interrupt();
    const std::string header = source.text(page, kPageHeaderSize + kMostSegments);
    if (!header.starts_with("OggS")) break;
    source.require(page, kPageHeaderSize);
    const auto segments = static_cast<uint8_t>(header[kSegmentsOffset]);
    int64_t size = kPageHeaderSize + segments;
    for (const uint8_t length : std::string_view(header).substr(kPageHeaderSize, segments)) size += length;
    source.require(page, size);
    if (begun <= ended) links.push_back(page);
    if (header[kFlagsOffset] & kBeginsStream) ++begun;
    if (begun <= ended) throw ValueError("the Ogg file is damaged: the stream at byte ", page, " has no first page");
    if (header[kFlagsOffset] & kEndsStream) ++ended;
    page += size;
  }
  if (ended < begun && page == source.size()) throw ValueError("the file is cut short: an Ogg stream has no last page");
  // A tag may follow the last page, but no more sound.
  constexpr int64_t kLongestPage = kPageHeaderSize + kMostSegments * 256;
  if (ended < begun || source.text(page, kLongestPage).find(std::string_view("OggS\0", 5)) != std::string::npos) {
    throw ValueError("the Ogg file is damaged or cut short at byte ", page);
  }
  return {begun, links};
}

}  // namespace

DecoderPtr open_ogg(const Source& source, int64_t start, const std::string& path) {
  const Walk streams = walk_once(source, path, [&] { return find_whole_streams(source, start); });
  if (streams.count > 1) return open_with_ffmpeg(source, streams.offsets, path, "ogg");
  const auto segments = static_cast<int64_t>(source.number(start + kSegmentsOffset, 1));
  const std::string codec = source.text(start + kPageHeaderSize + segments, 8);
  if (codec.starts_with("\1vorbis")) return open_vorbis(source, start);
  if (codec != "OpusHead") return open_with_ffmpeg(source, {start}, path, "ogg");
  if (DecoderPtr decoder = open_with_sndfile(source, start)) return decoder;
  throw ValueError("the Opus header is damaged or cut short");
}

}  // namespace tdx::audio
