// NIST SPHERE: lines of "name -type value", then the samples.
#include <charconv>

#include "audio/formats/formats.h"
#include "audio/formats/pcm.h"

namespace tdx::audio {
namespace {

// Empty if the header lacks it.
std::string_view field(std::string_view header, std::string_view name) {
  const size_t start = header.find(std::string("\n").append(name).append(" -"));
  if (start == header.npos) return {};
  std::string_view line = header.substr(start + name.size() + 2);
  line = line.substr(0, line.find_first_of("\r\n"));
  return line.substr(line.find(' ') + 1);
}

int64_t parse_number(std::string_view text, std::string_view name, int64_t least, int64_t most) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  int64_t number = -1;
  std::from_chars(text.data(), text.data() + text.size(), number);
  if (number < least || number > most) throw ValueError("the SPHERE header has no valid ", name);
  return number;
}

Coding coding_named(std::string_view name) {
  if (name.empty() || name == "pcm") return Coding::signed_integer;
  if (name == "ulaw" || name == "mu-law") return Coding::mu_law;
  if (name == "alaw") return Coding::a_law;
  throw ValueError("only plain PCM, mu-law and A-law SPHERE files are supported; unpack 'shorten' with sph2pipe");
}

}  // namespace

DecoderPtr open_sphere(const Source& source, int64_t start) {
  const int64_t header_size = parse_number(source.text(start + 8, 8), "size", 16, 1 << 20);
  source.require(start, header_size);
  const std::string header = source.text(start, header_size);
  const auto number = [&](std::string_view name, int64_t least, int64_t most, std::optional<int64_t> fallback = {}) {
    const std::string_view text = field(header, name);
    return text.empty() && fallback ? *fallback : parse_number(text, name, least, most);
  };
  const Coding coding = coding_named(field(header, "sample_coding"));
  const int64_t width = number("sample_n_bytes", 1, 4, coding == Coding::signed_integer ? 2 : 1);
  const int64_t channels = number("channel_count", 1, 1 << 16, 1), rate = number("sample_rate", 1, 1 << 30);
  const int64_t offset = start + header_size;
  const int64_t frames = number("sample_count", 0, int64_t{1} << 40, (source.size() - offset) / (channels * width));
  // The bytes' significance in file order: "01" is little-endian.
  const bool is_big = width > 1 && field(header, "sample_byte_format").ends_with('0');
  return open_pcm(source, {frames, channels, static_cast<double>(rate), "sphere", {}, 8 * width},
                  {offset, width, coding, is_big ? std::endian::big : std::endian::little});
}

}  // namespace tdx::audio
