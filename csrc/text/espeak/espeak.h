// One instance of espeak-ng. It is under the GPL, so it is loaded at run time and never linked.
#pragma once

#include <map>
#include <string>

#include "text/espeak/private_library.h"
#include "text/espeak/replacements.h"

namespace tdx::text {

class Espeak {
 public:
  struct Clause {
    std::string_view text;
    std::string phonemes;  // IPA, with '_' between phonemes and flags such as "(en)" where the language changes
  };

  // A missing library or missing data is an error that says what to install.
  Espeak();

  // Makes it as it was when it had just loaded `language`. espeak-ng remembers things from one call to the next, such
  // as that a verb is due, so without this a result would depend on which lines the instance had seen.
  void reset(const std::string& language);
  // The voice's main language, by whatever name it was chosen.
  std::string_view language() const { return voice_->language; }

  // Cuts `text` where espeak-ng does. The same thread has called `reset`, and crashes are being caught.
  std::vector<Clause> read(const std::string& text);

 private:
  struct Voice {
    std::string language;
    PrivateLibrary::Snapshot snapshot;
    std::optional<Replacements> replacements;
  };

  Voice load_voice(const std::string& language);

  PrivateLibrary library_;
  const char* (*text_to_phonemes_)(const void** text, int encoding, int format);
  PrivateLibrary::Snapshot without_voice_;
  std::map<std::string, Voice> voices_;
  const Voice* voice_ = nullptr;
};

}  // namespace tdx::text
