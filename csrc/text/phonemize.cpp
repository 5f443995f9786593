#include "text/phonemize.h"

#include <algorithm>
#include <span>

#include "support/errors.h"
#include "text/espeak/pool.h"
#include "text/espeak/pronounce.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

constexpr size_t kLongestText = 100'000;  // in characters: about two hours of speech

// espeak-ng drops punctuation, so it is given only the words between these marks.
constexpr std::u32string_view kStops = U",.;:!?¡¿—…", kEnclosers = U"\"«»“”(){}[]";

// Words, and the marks after them with the spaces around those. Only a line's first phrase may have no words.
struct Phrase {
  std::u32string_view words, marks;
  std::string ipa;

  // Speech runs on through quotes and brackets.
  bool runs_on() const { return !words.empty() && marks.find_first_of(kStops) == marks.npos; }
};

bool is_mark(std::u32string_view line, size_t at) {
  const char32_t c = line[at];
  if (is_ascii_letter(c) || c == ' ') return false;
  const bool is_among_digits = at > 0 && at + 1 < line.size() && is_digit(line[at - 1]) && is_digit(line[at + 1]);
  if (is_among_digits && (c == '.' || c == ',')) return false;
  return is_among(c, kStops) || is_among(c, kEnclosers);
}

std::vector<Phrase> split_phrases(std::u32string_view line) {
  std::vector<Phrase> phrases;
  for (size_t start = 0, end = 0; start < line.size(); start = end) {
    while (end < line.size() && !is_mark(line, end)) ++end;
    size_t middle = end;
    while (end < line.size() && middle > start && is_space(line[middle - 1])) --middle;
    while (end < line.size() && (is_space(line[end]) || is_mark(line, end))) ++end;
    phrases.push_back({line.substr(start, middle - start), line.substr(middle, end - middle)});
  }
  return phrases;
}

std::vector<size_t> find_word_starts(std::string_view ipa) {
  std::vector<size_t> starts;
  for (size_t at = 0; (at = ipa.find_first_not_of(' ', at)) != ipa.npos; at = ipa.find(' ', at)) starts.push_back(at);
  return starts;
}

// Reads the phrases again as one, for the sake of weak forms and liaison. That reading is taken if it has as many
// words as theirs, since only then is it known where the marks go.
void join_speech(Espeak& espeak, std::span<Phrase> phrases) {
  std::u32string words;
  std::vector<size_t> n_words_before{0};
  for (const auto& phrase : phrases) {
    words.append(words.empty() ? U"" : U" ").append(phrase.words);
    const size_t count = find_word_starts(phrase.ipa).size();
    if (count == 0) return;
    n_words_before.push_back(n_words_before.back() + count);
  }
  std::string ipa = pronounce(espeak, words);
  const auto starts = find_word_starts(ipa);
  if (starts.size() != n_words_before.back()) return;
  for (size_t i = phrases.size() - 1; i > 0; --i) {
    const size_t start = starts[n_words_before[i]];
    phrases[i].ipa = ipa.substr(start);
    ipa.resize(start - 1);
  }
  phrases[0].ipa = std::move(ipa);
}

void check_line(std::u32string_view line) {
  if (line.size() > kLongestText) {
    throw ValueError("the text has ", line.size(), " characters, and the limit is ", kLongestText);
  }
  // To espeak-ng, the first ends the text and the second starts a command.
  if (const auto found = std::ranges::find_if(line, [](char32_t c) { return c <= 1; }); found != line.end()) {
    throw ValueError("the text has the control character ", name_character(*found), " at index ", found - line.begin());
  }
}

// There capitals mark no abbreviation, yet espeak-ng would spell out words such as "IT". A lone word may well be one.
bool is_phrase_in_capitals(std::u32string_view line) {
  int n_words = 0;
  bool is_in_word = false;
  for (const char32_t c : line) {
    if (is_space(c)) is_in_word = false;
    if (!is_letter(c)) continue;
    if (!is_capital(c)) return false;
    if (!is_in_word) ++n_words;
    is_in_word = true;
  }
  return n_words > 1;
}

void require_voice(const std::string& language) { borrow_espeak(language); }

}  // namespace

std::string phonemize(std::string_view text, const std::string& language, std::optional<bool> lower) {
  std::u32string line = decode_utf8(text);
  check_line(line);
  const auto espeak = borrow_espeak(language);
  if (lower.has_value() ? *lower : is_phrase_in_capitals(line)) line = lower_case(std::move(line), espeak->language());
  auto phrases = split_phrases(line);
  for (auto& phrase : phrases) {
    if (!phrase.words.empty()) phrase.ipa = pronounce(*espeak, phrase.words);
  }
  for (auto first = phrases.begin(); first != phrases.end();) {
    const auto end = std::find_if_not(first, phrases.end() - 1, std::mem_fn(&Phrase::runs_on)) + 1;
    if (end - first > 1) join_speech(*espeak, {first, end});
    first = end;
  }
  std::string ipa;
  for (const auto& phrase : phrases) {
    ipa += phrase.ipa;
    if (!phrase.marks.empty() && ipa.ends_with(' ')) ipa.pop_back();
    ipa += encode_utf8(phrase.marks);
  }
  return ipa;
}

TransformPtr phonemize_transform(Call call, std::string text_key, std::string ipa_key, std::string language,
                                 std::optional<bool> lower) {
  require_voice(language);
  return make_transform(std::move(call),
                        [=](Item& item) { item.set(ipa_key, phonemize(item.text(text_key), language, lower)); });
}

}  // namespace tdx::text
