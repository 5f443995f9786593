#include "text/espeak/pronounce.h"

#include <algorithm>
#include <utility>

#include "support/errors.h"
#include "support/interrupt.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

// espeak-ng silently drops what doesn't fit its buffers. These are a little below their sizes. A word has 200 slots,
// of which each syllable's stress takes one.
constexpr size_t kClauseBytes = 790, kClauseWords = 295, kClausePhonemes = 950, kWordPhonemes = 95, kWordLetters = 100;
// In characters. How much of a number fits between these two depends on the language.
constexpr size_t kSafeNumber = 12, kLongestNumber = 64;

// Sounds that espeak-ng prints with question marks: two German diphthongs, and Danish vowels with stød. Any other
// becomes the replacement character.
constexpr std::pair<std::string_view, std::string_view> kUnnamedSounds[] = {
    {"??", "ʊɐ"}, {"i?", "iɐ"}, {"?a", "ʔa"}, {"?ɑ", "ʔɑ"}, {"?", "\ufffd"}};

// From a number's second syllabic consonant on, espeak-ng takes stresses from memory that it has not written. These
// are the languages whose numbers have such consonants, and how those are printed.
constexpr std::pair<std::string_view, std::string_view> kSyllabicInNumbers[] = {
    {"ar", "-"}, {"ar", "ʕʕ"}, {"piqd", "rr"}, {"piqd", "r\u0329"}};

// espeak-ng first copies a clause, with spaces around each word or symbol, and with Hangul spelled in letters.
bool text_may_overflow(std::string_view clause) {
  if (clause.size() < kWordLetters) return false;
  size_t bytes = clause.size(), words = 0, letters = 0;
  char32_t before = ' ';
  for (const char32_t c : decode_utf8(clause)) {
    const auto is_letter = [](char32_t x) { return is_ascii_letter(x) || is_between(x, 0xc0, 0x1fff); };
    const bool is_hangul = is_between(c, 0xac00, 0xd7af);
    const bool starts_capital = is_between(c, 'A', 'Z') && is_between(before, 'a', 'z');
    const bool goes_on = (is_letter(c) && is_letter(before) && !starts_capital) || (is_digit(c) && is_digit(before));
    if (!is_space(c) && !goes_on) {
      words += 1;
      if (!is_space(before) || !is_letter(c)) ++bytes;
    }
    if (is_hangul) bytes += 6;
    letters = goes_on ? letters + 1 : 1;
    if (letters >= kWordLetters) return true;
    before = c;
  }
  return bytes >= kClauseBytes || words >= kClauseWords;
}

bool phonemes_may_overflow(std::string_view phonemes) {
  size_t in_clause = 0, in_word = 0;
  for (const char c : phonemes) {
    if (c == '_' || c == ' ') ++in_clause;
    if (c == '_') ++in_word;
    if (c == ' ') in_word = 0;
    if (in_word >= kWordPhonemes) return true;
  }
  return in_clause >= kClausePhonemes;
}

// The space that is nearest to the middle, or else the middle.
size_t find_cut(std::u32string_view words) {
  const size_t middle = words.size() / 2;
  for (size_t distance = 0; distance < middle; ++distance) {
    if (is_space(words[middle - distance])) return middle - distance;
    if (is_space(words[middle + distance])) return middle + distance;
  }
  return middle;
}

// Joins espeak-ng's clauses. Where one may have lost its end, it reads the two halves of `words` instead.
std::string read_whole(Espeak& espeak, std::u32string_view words) {
  check_interrupt();
  const std::string text = encode_utf8(words);
  std::string joined;
  for (const auto& [clause, phonemes] : espeak.read(text)) {
    if (words.size() > 1 && (text_may_overflow(clause) || phonemes_may_overflow(phonemes))) {
      const size_t cut = find_cut(words);
      const std::string first = read_whole(espeak, words.substr(0, cut));
      return first + ' ' + read_whole(espeak, words.substr(cut));
    }
    if (!phonemes.empty()) joined.append(phonemes) += ' ';
  }
  joined.erase(joined.find_last_not_of(' ') + 1);
  return joined.erase(0, joined.find_first_not_of(' '));
}

// Why espeak-ng can't read `number`, if it can't.
std::string_view find_fault(Espeak& espeak, std::u32string_view number) {
  if (number.size() > kLongestNumber) return "it is too long";
  if (number.size() > kSafeNumber) {
    std::u32string changed(number);
    changed.back() = changed.back() == '7' ? '8' : '7';
    if (read_whole(espeak, number) == read_whole(espeak, changed)) return "it would lose its last digits";
  }
  int n_syllabic = 0;
  for (const auto& [language, printed] : kSyllabicInNumbers) {
    if (language != espeak.language()) continue;
    const std::string phonemes = read_whole(espeak, number);
    for (size_t at = 0; (at = phonemes.find(printed, at)) != phonemes.npos; at += printed.size()) ++n_syllabic;
  }
  if (n_syllabic > 1) return "it would gain random sounds";
  return {};
}

// Halving a number would change it, so one that espeak-ng can't read is an error.
void check_numbers(Espeak& espeak, std::u32string_view words) {
  const auto is_numeral = [](char32_t c) {
    return is_digit(c) || is_between(c, U'\u0660', U'\u0669') || is_between(c, U'\u06f0', U'\u06f9');
  };
  for (auto start = words.begin(); (start = std::find_if(start, words.end(), is_numeral)) != words.end();) {
    const auto end =
        std::find_if(start, words.end(), [&](char32_t c) { return !is_numeral(c) && !is_among(c, U".,\u066b"); });
    const std::u32string_view number(std::exchange(start, end), end);
    if (const auto fault = find_fault(espeak, number); !fault.empty()) {
      throw ValueError("espeak-ng cannot read the number ", encode_utf8(number.substr(0, kLongestNumber)),
                       number.size() > kLongestNumber ? "..." : "", ": ", fault, ". Spell it out");
    }
  }
}

void name_sounds(std::string& phonemes) {
  if (phonemes.find('?') == phonemes.npos) return;
  for (const auto& [printed, sound] : kUnnamedSounds) {
    for (size_t at = 0; (at = phonemes.find(printed, at)) != phonemes.npos;)
      phonemes.replace(at, printed.size(), sound);
  }
}

// Drops the separators and the language flags. Two spaces become one, as in phonemizer.
std::string plain_ipa(std::string_view phonemes) {
  std::string ipa;
  ipa.reserve(phonemes.size());
  for (size_t at = 0; at < phonemes.size(); ++at) {
    const char c = phonemes[at];
    if (const size_t flag_end = c == '(' ? phonemes.find(')', at) : phonemes.npos; flag_end != phonemes.npos) {
      at = flag_end;
    } else if (c != '_') {
      ipa += c;
      if (phonemes.substr(at).starts_with("  ")) ++at;
    }
  }
  return ipa;
}

}  // namespace

std::string pronounce(Espeak& espeak, std::u32string_view words) {
  check_numbers(espeak, words);
  std::string phonemes = read_whole(espeak, words);
  name_sounds(phonemes);
  return plain_ipa(phonemes);
}

}  // namespace tdx::text
