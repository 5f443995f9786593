// The little of Unicode that the text functions need.
#pragma once

#include <string>
#include <string_view>

namespace tdx::text {

// Bytes that are not UTF-8 are an error.
std::u32string decode_utf8(std::string_view text);
inline void require_utf8(std::string_view text) { decode_utf8(text); }
std::string encode_utf8(std::u32string_view text);

// The language matters to "I", whose small letter has no dot in Turkish and Azerbaijani.
std::u32string lower_case(std::u32string text, std::string_view language);
bool is_capital(char32_t c);
// In any script.
bool is_letter(char32_t c);

// As "'ж' (U+0436)".
std::string name_character(char32_t c);

constexpr bool is_between(char32_t c, char32_t first, char32_t last) { return c >= first && c <= last; }
constexpr bool is_among(char32_t c, std::u32string_view set) { return set.find(c) != set.npos; }
constexpr bool is_digit(char32_t c) { return is_between(c, '0', '9'); }
constexpr bool is_ascii_letter(char32_t c) { return is_between(c | 0x20, 'a', 'z'); }

// As Python's str.isspace.
constexpr bool is_space(char32_t c) {
  if (c < 0x80) return is_between(c, '\t', '\r') || is_between(c, 0x1c, ' ');
  return is_between(c, 0x2000, 0x200a) || is_among(c, U"\x85\xa0\x1680\x2028\x2029\x202f\x205f\x3000");
}

}  // namespace tdx::text
