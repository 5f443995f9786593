#include "text/unicode.h"

#include <bit>
#include <clocale>
#include <cstdio>
#include <cwctype>

#include "support/errors.h"

namespace tdx::text {
namespace {

locale_t unicode_locale() {
  static const locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (!locale)
    throw RuntimeError("telling capitals from small letters needs the locale C.UTF-8, which this system lacks");
  return locale;
}

}  // namespace

std::u32string decode_utf8(std::string_view text) {
  std::u32string decoded(text.size(), 0);
  size_t count = 0;
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at++]);
    const int length = std::countl_one(lead);
    char32_t c = lead & (0x7f >> length);
    int missing = length - 1;
    for (; missing > 0 && at < text.size() && (text[at] & 0xc0) == 0x80; --missing) c = c << 6 | (text[at++] & 0x3f);
    if (missing > 0 || length == 1 || length > 4 || c > 0x10ffff) throw ValueError("the text is not UTF-8");
    decoded[count++] = c;
  }
  decoded.resize(count);
  return decoded;
}

std::string encode_utf8(std::u32string_view text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (const char32_t c : text) {
    int following = c < 0x80 ? 0 : c < 0x800 ? 1 : c < 0x10000 ? 2 : 3;
    bytes += static_cast<char>((following ? 0xff80 >> following : 0) | c >> 6 * following);
    while (following--) bytes += static_cast<char>(0x80 | (c >> 6 * following & 0x3f));
  }
  return bytes;
}

std::u32string lower_case(std::u32string text, std::string_view language) {
  const bool has_dotless_i = language == "tr" || language == "az";
  for (char32_t& c : text) {
    c = c == 'I' && has_dotless_i ? U'ı' : static_cast<char32_t>(towlower_l(c, unicode_locale()));
  }
  return text;
}

bool is_capital(char32_t c) { return c < 0x80 ? is_between(c, 'A', 'Z') : iswupper_l(c, unicode_locale()); }

bool is_letter(char32_t c) {
  if (c < 0x80) return is_ascii_letter(c);
  const bool is_modifier = is_between(c, 0x2b0, 0x36f);  // such as the apostrophe U+02BC, and accents
  return !is_modifier && iswalpha_l(c, unicode_locale());
}

std::string name_character(char32_t c) {
  char number[16];
  std::snprintf(number, sizeof number, "U+%04X", static_cast<unsigned>(c));
  const bool is_control = c < ' ' || is_between(c, 0x7f, 0x9f);
  return is_control ? number : concat("'", encode_utf8({&c, 1}), "' (", number, ")");
}

}  // namespace tdx::text
