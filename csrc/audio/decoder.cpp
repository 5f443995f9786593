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

// FFmpeg's name for it, or nothing. FFmpeg never chooses for itself, since some of its formats name other files.
std::string container_of(std::string_view magic) {
  if (magic.starts_with("\x30\x26\xb2\x75\x8e\x66\xcf\x11")) return "asf";
  if (magic.starts_with("#!AMR")) return "amr";
  if (magic.ends_with("ftyp")) return "mp4";
  return {};
}

// Twelve set bits, then a version, then layer 0.
bool is_aac_frame(std::string_view magic) {
  return magic.size() == 4 && magic[0] == '\xff' && (magic[1] & 0xf6) == 0xf0;
}

bool is_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](uint8_t byte) { return byte >= ' ' || (byte >= '\t' && byte <= '\r'); });
}

DecoderPtr open_by_content(const Source& source, const std::string& path) {
  constexpr int64_t kSmallestHeader = 12;
  if (source.size() == 0) throw ValueError("the file is empty");
  source.require(0, kSmallestHeader);
  const int64_t start = skip_id3_tags(source);
  const std::string magic = source.text(start, 4);
  if (magic == "RIFF" || magic == "RIFX" || magic == "RF64" || magic == "BW64") return open_wav(source, start);
  if (magic == "fLaC") return open_flac(source, start);
  if (magic == "NIST") return open_sphere(source, start);
  if (magic == "OggS") return open_ogg(source, start, path);
  if (magic == "\x1a\x45\xdf\xa3") return open_matroska(source, start, path);
  const std::string container = container_of(source.text(start, 8));
  require_stated_size(source, start, container);
  if (!container.empty()) return open_with_ffmpeg(source, {start}, path, container);
  // libsndfile would take such bytes for MPEG, and complain on stderr.
  if (DecoderPtr decoder = magic[0] == '\xff' ? nullptr : open_with_sndfile(source, start)) return decoder;
  if (const auto frame = first_mp3_frame(source, start)) return open_mp3(source, *frame, path);
  if (is_aac_frame(magic)) return open_with_ffmpeg(source, {start}, path, "aac");
  if (is_text(source.text(0, 256))) {
    throw ValueError("the file holds text, not audio; it may be a web page, a playlist or a Git LFS pointer");
  }
  throw ValueError("the file is damaged, or is not WAV, FLAC, MP3, Ogg, Opus, SPHERE, MP4, AAC, Matroska, AMR or WMA");
}

}  // namespace

DecoderPtr open_decoder(const Source& source, const std::string& path) {
  constexpr int64_t kMostChannels = 1024;
  DecoderPtr decoder = open_by_content(source, path);
  const Info& info = decoder->info;
  if (info.sample_rate <= 0) throw ValueError("its header gives a sample rate of ", info.sample_rate);
  if (info.channels > kMostChannels) {
    throw ValueError("its header gives ", info.channels, " channels, and the limit is ", kMostChannels);
  }
  return decoder;
}

}  // namespace tdx::audio
