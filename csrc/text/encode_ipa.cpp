#include <algorithm>
#include <array>
#include <utility>

#include "support/errors.h"
#include "text/encode.h"
#include "text/symbols.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

// Characters that stand for others. Typographic marks count as their plain twins.
constexpr std::pair<std::u32string_view, std::u32string_view> kTwins[] = {
    {U"“”„‟«»＂", U"\""},   {U"‐‑‒–—―−－", U"-"}, {U"…", U"..."},     {U"¡！", U"!"},     {U"¿？؟", U"?"},
    {U"；؛", U";"},         {U"：", U":"},        {U"，、،", U","},   {U"。．", U"."},    {U"ã", U"a\u0303"},
    {U"ẽ", U"e\u0303"},     {U"ĩ", U"i\u0303"},   {U"õ", U"o\u0303"}, {U"ũ", U"u\u0303"}, {U"ỹ", U"y\u0303"},
    {U"\u030d", U"\u0329"},  // the syllabic mark, as written above a letter with a tail
};

// Spaces and punctuation, as ranges.
constexpr std::pair<char32_t, char32_t> kSeparators[] = {
    {'\t', '\r'},     {0x1c, '/'},      {':', '@'},       {'[', '`'},       {'{', '~'},       {0x85, 0x85},
    {0xa0, 0xa0},     {0xa7, 0xa7},     {0xb6, 0xb7},     {0x964, 0x965},   {0x1680, 0x1680}, {0x2000, 0x200a},
    {0x2010, 0x2029}, {0x202f, 0x205f}, {0x2e00, 0x2e2e}, {0x3000, 0x3003}, {0x3008, 0x3011}, {0x3014, 0x301f},
    {0x30fb, 0x30fb}, {0xff01, 0xff0f}, {0xff3b, 0xff3f}, {0xff5b, 0xff65},
};

enum class Role : uint8_t { unknown, phone, stress, diacritic, punctuation, separator, twin, ignored };

struct Meaning {
  Role role = Role::unknown;
  uint8_t index = 0;  // an id, a column of extras, or a row of kTwins
};

struct Alphabet {
  struct Pair {
    char32_t second;
    int32_t id;
  };

  Alphabet() {
    for (const auto& [first, last] : kSeparators)
      std::fill(&meanings[first], &meanings[last + 1], Meaning{Role::separator});
    // Combining marks that have no column, such as the tie and the dental bridge, leave a phone what it is.
    std::fill(&meanings[0x300], &meanings[0x363], Meaning{Role::ignored});
    for (uint8_t column = 0; column < kExtraCount; ++column) {
      const Role role = column < kFirstDiacritic     ? Role::stress
                        : column < kFirstPunctuation ? Role::diacritic
                                                     : Role::punctuation;
      meanings[kExtras[column]] = {role, column};
    }
    for (uint8_t row = 0; row < std::size(kTwins); ++row) {
      for (const char32_t c : kTwins[row].first) meanings[c] = {Role::twin, row};
    }
    for (uint8_t id = kFirstVowelId; id < kSymbolCount; ++id) {
      if (const auto letters = decode_utf8(kSymbols[id]); letters.size() == 1) meanings[letters[0]] = {Role::phone, id};
    }
    for (int32_t id = kFirstVowelId; id < kSymbolCount; ++id) {
      auto letters = decode_utf8(kSymbols[id]);
      if (letters == U"ç") letters = U"c\u0327";  // the one symbol that Unicode can decompose
      if (letters.size() == 2) pairs[meanings[letters[0]].index].push_back({letters[1], id});
    }
  }

  std::array<Meaning, 0x10000> meanings;
  std::array<std::vector<Pair>, kSymbolCount> pairs;  // the longer symbols that start with each one
};

const Alphabet kAlphabet;

class Encoder {
 public:
  Encoder(bool diphthongs, bool skips_unknown) : diphthongs_(diphthongs), skips_unknown_(skips_unknown) {}

  void add(std::u32string_view ipa) {
    ids_.reserve(ipa.size());
    extras_.reserve(ipa.size());
    for (const char32_t c : ipa) add(c);
  }

  void add(char32_t c) {
    const auto [role, index] = c < kAlphabet.meanings.size() ? kAlphabet.meanings[c] : Meaning{};
    if (role == Role::twin) {
      for (const char32_t twin : kTwins[index].second) add(twin);
      return;
    }
    if (may_grow_ && grow_last_phone(c)) return;
    if (role != Role::ignored) may_grow_ = role == Role::phone;
    switch (role) {
      case Role::phone:
        last_phone_ = ids_.size();
        push(index, std::exchange(stresses_, {}));
        break;
      case Role::stress:
        count(stresses_[index]);
        break;
      case Role::diacritic:
        if (last_phone_) count(extras_[*last_phone_][index]);
        break;
      case Role::punctuation:
      case Role::separator:
        if (ids_.empty() || ids_.back() != kSpaceId) push(kSpaceId, {});
        if (role == Role::punctuation) count(extras_.back()[index]);
        break;
      case Role::unknown:
        if (skips_unknown_) break;
        throw ValueError(name_character(c),
                         " is not in text.symbols. If this is ordinary text, phonemize it first; if it is IPA, "
                         "unknown='skip' leaves such letters out");
      default:
        break;
    }
  }

  int64_t n_tokens() const { return std::ssize(ids_); }
  int64_t n_vowels() const {
    return std::ranges::count_if(ids_, [](int32_t id) { return id >= kFirstVowelId && id < kFirstConsonantId; });
  }

  std::tuple<Tensor, Tensor> tensors() const {
    auto ids = Tensor::empty({n_tokens()}, DType::int32);
    auto extras = Tensor::empty({n_tokens(), kExtraCount}, DType::int8);
    std::ranges::copy(ids_, ids.data<int32_t>());
    std::ranges::copy(extras_, extras.data<Counts>());
    return {std::move(ids), std::move(extras)};
  }

 private:
  using Counts = std::array<int8_t, kExtraCount>;

  static void count(int8_t& counter) { counter += counter < INT8_MAX; }

  void push(int32_t id, const Counts& counts) {
    ids_.push_back(id);
    extras_.push_back(counts);
  }

  bool grow_last_phone(char32_t c) {
    for (const auto& [second, id] : kAlphabet.pairs[ids_.back()]) {
      if (second == c && (diphthongs_ || id >= kFirstConsonantId)) {
        ids_.back() = id;
        return true;
      }
    }
    return false;
  }

  const bool diphthongs_, skips_unknown_;
  std::vector<int32_t> ids_;
  std::vector<Counts> extras_;
  Counts stresses_{};  // waiting for the next phone
  std::optional<size_t> last_phone_;
  bool may_grow_ = false;
};

}  // namespace

std::tuple<Tensor, Tensor> encode_ipa(std::string_view ipa, bool diphthongs, std::string_view unknown) {
  Encoder encoder(diphthongs, skips(unknown));
  encoder.add(decode_utf8(ipa));
  return encoder.tensors();
}

TransformPtr encode_ipa_transform(Call call, std::string ipa_key, std::string phone_id_key, std::string extra_key,
                                  std::string n_phone_key, bool diphthongs, std::string unknown) {
  return make_transform(std::move(call), [=, skips_unknown = skips(unknown)](Item& item) {
    Encoder encoder(diphthongs, skips_unknown);
    encoder.add(decode_utf8('<' + item.text(ipa_key) + '>'));
    auto [ids, extras] = encoder.tensors();
    item.set(phone_id_key, std::move(ids));
    item.set(extra_key, std::move(extras));
    item.set(n_phone_key, encoder.n_tokens());
    item.set("n_vowel", encoder.n_vowels());
  });
}

}  // namespace tdx::text
