#include "text/espeak/espeak.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "support/errors.h"
#include "text/espeak/crash_guard.h"
#include "text/espeak/voice_names.h"

namespace tdx::text {
namespace {

constexpr int kUtf8 = 1, kIpaWithUnderscores = 2 | '_' << 8;

constexpr std::string_view kHowToInstall =
    ". Install espeak-ng with one of:\n"
    "  apt install espeak-ng\n"
    "  brew install espeak-ng\n"
    "  conda install -c conda-forge espeak-ng\n"
    "or set PHONEMIZER_ESPEAK_LIBRARY to its library and PHONEMIZER_ESPEAK_DATA_PATH to its espeak-ng-data folder.";

const char* setting(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value && *value ? value : fallback;
}

}  // namespace

Espeak::Espeak() try : library_(setting("PHONEMIZER_ESPEAK_LIBRARY", "libespeak-ng.so.1")) {
  text_to_phonemes_ = library_.function<const char*(const void**, int, int)>("espeak_TextToPhonemes");
  const char* data = setting("PHONEMIZER_ESPEAK_DATA_PATH", nullptr);
  if (data && !std::filesystem::is_directory(data)) throw RuntimeError("its data folder ", data, " does not exist");
  library_.function<void(const char*)>("espeak_ng_InitializePath")(data);
  // Unlike espeak_Initialize, this neither exits the process nor looks for a sound card.
  const int status = library_.function<int(void*)>("espeak_ng_Initialize")(nullptr);
  library_.stop_threads();
  if (status != 0) {
    library_.function<const char*(const char**)>("espeak_Info")(&data);
    throw RuntimeError("its data in ", data, " is missing or of another version");
  }
  without_voice_ = library_.save({});
} catch (const RuntimeError& error) {
  throw RuntimeError("cannot load espeak-ng: ", error.what(), kHowToInstall);
}

void Espeak::reset(const std::string& language) {
  voice_ = nullptr;
  auto voice = voices_.find(language);
  if (voice == voices_.end()) voice = voices_.emplace(language, load_voice(language)).first;
  voice_ = &voice->second;
  library_.restore(voice_->snapshot);
}

std::vector<Espeak::Clause> Espeak::read(const std::string& text) {
  if (voice_ && voice_->replacements) {
    voice_->replacements->set_hidden(std::ranges::none_of(text, [](char c) { return c & 0x80; }));
  }
  std::vector<Clause> clauses;
  for (const void* rest = text.c_str(); rest;) {
    const char* start = static_cast<const char*>(rest);
    const char* phonemes = nullptr;
    if (!run_guarded([&] { phonemes = text_to_phonemes_(&rest, kUtf8, kIpaWithUnderscores); }) || !phonemes) {
      throw ValueError("espeak-ng crashes on '", text, "'; spell out its numbers, symbols and foreign letters");
    }
    clauses.push_back({{start, rest ? static_cast<const char*>(rest) : text.c_str() + text.size()}, phonemes});
  }
  return clauses;
}

Espeak::Voice Espeak::load_voice(const std::string& language) {
  library_.restore(without_voice_);
  const std::optional<ListedVoice> listed = find_voice(library_, language);
  if (!listed) throw RuntimeError("espeak-ng has no voices", kHowToInstall);
  library_.restore(without_voice_);
  if (library_.function<int(const char*)>("espeak_SetVoiceByName")(listed->file.c_str()) != 0) {
    throw RuntimeError("espeak-ng cannot load its voice for '", language, "'", kHowToInstall);
  }
  Voice voice{listed->languages.front()};
  for (const auto block : library_.new_blocks()) {
    if (!voice.replacements) voice.replacements = Replacements::find_in(block);
  }
  voice.snapshot = library_.save(without_voice_);
  // A voice loads without its dictionary, and then reads everything as silence.
  if (read("a 1").front().phonemes.find_first_not_of(" _") == std::string::npos) {
    throw RuntimeError("espeak-ng has no dictionary for '", language, "'", kHowToInstall);
  }
  return voice;
}

}  // namespace tdx::text
