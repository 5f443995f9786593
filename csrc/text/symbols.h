// The phone symbols and the columns of extras. Trained models depend on the order of both.
#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tdx::text {

// clang-format off
inline constexpr std::string_view kSymbols[] = {
    // Padding, and the space between words
    "_", " ",
    // Vowels
    "a", "ɶ", "ɑ", "ɒ", "æ", "ɐ", "ɛ", "œ", "ɜ", "ɞ", "ʌ", "ɔ", "ə", "e", "ø", "ɘ", "ɵ", "ɤ", "o", "ɪ",
    "ʏ", "ʊ", "i", "y", "ɨ", "ʉ", "ɯ", "u", "ɚ", "ɝ",
    // Diphthongs
    "ɔɪ", "eɪ", "aʊ", "oʊ", "eʊ", "oɪ", "əʊ", "aɪ",
    // Affricates
    "tʃ", "ts", "dʒ",
    // Other consonants
    "p", "b", "t", "d", "ʈ", "ɖ", "c", "ɟ", "k", "ɡ", "q", "ɢ", "ʔ", "m", "ɱ", "n", "ɳ", "ɲ", "ŋ", "ɴ",
    "ʙ", "r", "ʀ", "ⱱ", "ɾ", "ɽ", "ɸ", "β", "f", "v", "θ", "ð", "s", "z", "ʃ", "ʒ", "ʂ", "ʐ", "ç", "ʝ",
    "x", "ɣ", "χ", "ʁ", "ħ", "ʕ", "h", "ɦ", "ɬ", "ɮ", "ʋ", "ɹ", "ɻ", "j", "ɰ", "l", "ɭ", "ʎ", "ʟ", "ʘ",
    "ǀ", "ǃ", "ǂ", "ǁ", "ɓ", "ɗ", "ʄ", "ɠ", "ʛ", "ʍ", "ɕ", "ʑ", "w", "ɺ", "ɥ", "ɧ", "ʜ", "ʡ", "ʢ", "ɫ",
    "ᵻ",
};
// clang-format on

inline constexpr int32_t kSpaceId = 1, kFirstVowelId = 2, kFirstConsonantId = 40;

// Two stresses; syllabic, nasal, palatal and long; then punctuation.
inline constexpr std::u32string_view kExtras = U"ˈˌ\u0329\u0303ʲː-!?;:\",.<>";
inline constexpr size_t kFirstDiacritic = 2, kFirstPunctuation = 6;

inline constexpr int64_t kSymbolCount = std::size(kSymbols), kExtraCount = kExtras.size();

std::vector<std::string> symbols();
std::map<std::string, int64_t> symbol_to_id();
std::vector<std::string> extras();

}  // namespace tdx::text
