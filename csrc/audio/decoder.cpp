#include "audio/decoder.h"

#include <algorithm>

#include "audio/formats/formats.h"

namespace tdx::audio {
namespace {

// Taggers put ID3v2 in front of any format.
int64_t skip_id3_tags(const Source& source) {
  constexpr int64_t kMostPadding = 4096;
  int64_t start = 0;
  for (std::string tag; (tag = source.text(start, 10)).size() == 10 && tag.starts_with("ID3");) {
    int64_t size = 0;
    for (const char digit : tag.substr(6)) size = size << 7 | (digit & 0x7f);
    const bool has_footer = tag[5] & 0x10;
    start += size + (has_footer ? 20 : 10);
  }
  // Some pad the tag with more zeros than its size says.
  if (start > 0) {
    const std::string next = source.text(start, kMostPadding);
    start += static_cast<int64_t>(std::min(next.find_first_not_of('\0'), next.size()));
  }
  source.require(start, 1);
  return start;
}

// Eleven set bits, then a version, then layer II or III.
bool is_mp3_frame(std::string_view magic) {
  return magic.size() == 4 && magic[0] == '\xff' && ((magic[1] & 0xe6) == 0xe2 || (magic[1] & 0xe6) == 0xe4);
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte >= ' ' || (byte >= '\t' && byte <= '\r'); });
}

DecoderPtr open_by_content(const Source& source) {
  constexpr int64_t kSmallestHeader = 12;
  if (source.size() == 0) throw ValueError("the file is empty");
  source.require(0, kSmallestHeader);
  const int64_t start = skip_id3_tags(source);
  const std::string magic = source.text(start, 4);
  if (magic == "RIFF" || magic == "RIFX" || magic == "RF64" || magic == "BW64") return open_wav(source, start);
  if (magic == "fLaC") return open_flac(source, start);
  if (magic == "NIST") return open_sphere(source, start);
  if (magic == "OggS") return open_ogg(source, start);
  if (is_mp3_frame(magic)) return open_mp3(source, start);
  // libsndfile would take other such bytes for MPEG too, and complain on stderr.
  if (DecoderPtr decoder = magic[0] == '\xff' ? nullptr : open_with_sndfile(source, start)) return decoder;
  if (is_text(source.text(0, 256))) {
    throw ValueError("the file holds text, not audio; it may be a web page or a Git LFS pointer");
  }
  if (source.text(4, 4) == "ftyp") throw ValueError("MP4 and M4A files are not supported; convert them to FLAC");
  throw ValueError("the file is damaged, or is not WAV, FLAC, MP3, Ogg, Opus or SPHERE");
}

}  // namespace

DecoderPtr open_decoder(const Source& source) {
  constexpr int64_t kMostChannels = 1024;
  DecoderPtr decoder = open_by_content(source);
  const Info& info = decoder->info;
  if (info.sample_rate <= 0) throw ValueError("its header gives a sample rate of ", info.sample_rate);
  if (info.channels > kMostChannels) {
    throw ValueError("its header gives ", info.channels, " channels, and the limit is ", kMostChannels);
  }
  return decoder;
}

}  // namespace tdx::audio
