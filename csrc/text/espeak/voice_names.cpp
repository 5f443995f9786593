#include "text/espeak/voice_names.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "support/errors.h"

namespace tdx::text {
namespace {

// espeak_VOICE.
struct VoiceRecord {
  const char* name;
  const char* languages;  // for each, a byte of priority and a string; then a zero
  const char* file;
  unsigned char gender, age, variant, unused;
  int score;
  void* spare;
};

// The voices that speak a language, best first, or else all but variants and MBROLA's.
std::vector<ListedVoice> list_voices(const PrivateLibrary& espeak, const char* language = nullptr) {
  VoiceRecord wanted{.languages = language};
  const auto list = espeak.function<const VoiceRecord**(VoiceRecord*)>("espeak_ListVoices");
  std::vector<ListedVoice> voices;
  for (const VoiceRecord** record = list(language ? &wanted : nullptr); *record; ++record) {
    ListedVoice voice{(*record)->name, (*record)->file};
    for (const char* entry = (*record)->languages; *entry; entry += std::strlen(entry) + 1) {
      voice.languages.emplace_back(entry + 1);
    }
    if (!voice.languages.empty()) voices.push_back(std::move(voice));
  }
  return voices;
}

std::string in_lower_case(std::string_view name) {
  std::string lower(name);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

// "en", from "en-us" or "EN_US".
std::string without_region(std::string_view language) {
  return in_lower_case(language.substr(0, language.find_first_of("-_")));
}

bool is_called(const ListedVoice& voice, const std::string& name) {
  const std::string file = in_lower_case(voice.file);
  return name == in_lower_case(voice.name) || name == file || file.ends_with("/" + name);
}

bool speaks(const ListedVoice& voice, std::string_view language) {
  return std::ranges::find(voice.languages, without_region(language), without_region) != voice.languages.end();
}

std::string suggestions(const std::vector<ListedVoice>& voices, std::string_view name) {
  std::set<std::string> known, close;
  for (const ListedVoice& voice : voices) {
    known.insert(voice.languages.front());
    if (speaks(voice, name)) close.insert(voice.languages.front());
  }
  std::string list;
  for (const std::string& language : close.empty() ? known : close) list += concat(list.empty() ? "" : ", ", language);
  return list;
}

}  // namespace

std::optional<ListedVoice> find_voice(const PrivateLibrary& espeak, std::string_view name) {
  const std::vector<ListedVoice> voices = list_voices(espeak);
  if (voices.empty()) return std::nullopt;
  // A variant, as in "en+f3", changes the sound and not the phonemes.
  const std::string wanted = in_lower_case(name.substr(0, name.find('+')));
  for (const ListedVoice& voice : voices) {
    if (in_lower_case(voice.languages.front()) == wanted) return voice;
  }
  for (const ListedVoice& voice : voices) {
    if (is_called(voice, wanted)) return voice;
  }
  for (const ListedVoice& voice : list_voices(espeak, wanted.c_str())) {
    const bool is_listed = std::ranges::find(voices, voice.file, &ListedVoice::file) != voices.end();
    if (is_listed && speaks(voice, wanted)) return voice;
  }
  throw ValueError("espeak-ng has no voice for the language '", name,
                   "'. Choose one of: ", suggestions(voices, wanted));
}

}  // namespace tdx::text
