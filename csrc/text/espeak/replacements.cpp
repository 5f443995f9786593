#include "text/espeak/replacements.h"

#include <string_view>

namespace tdx::text {

// A dictionary starts with the size of its hash table and the offset of its rules. There a tag announces the table,
// which starts at a multiple of four, holds pairs of C strings, and ends with four zeros.
std::optional<Replacements> Replacements::find_in(std::span<std::byte> block) {
  constexpr uint32_t kHashSize = 1024;
  constexpr std::string_view kTag = "\x06\x14", kEnd("\0\0\0\0", 4);
  const std::string_view bytes(reinterpret_cast<const char*>(block.data()), block.size());
  auto* words = reinterpret_cast<uint32_t*>(block.data());
  if (bytes.size() < 8 || words[0] != kHashSize || words[1] >= bytes.size()) return {};
  if (!bytes.substr(words[1]).starts_with(kTag)) return {};
  const size_t start = (words[1] + kTag.size() + 3) / 4 * 4, end = bytes.find(kEnd, start);
  if (end == bytes.npos) return {};
  for (size_t at = start; at < end; at = bytes.find('\0', bytes.find('\0', at) + 1) + 1) {
    // Turkish reads "I" as a dotless i.
    if (!(bytes[at] & 0x80) || bytes.substr(at).starts_with("ı")) return {};
  }
  return Replacements(&words[start / 4]);
}

}  // namespace tdx::text
