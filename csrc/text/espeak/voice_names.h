// Which voice a name stands for.
#pragma once

#include <optional>
#include <string>

#include "text/espeak/private_library.h"

namespace tdx::text {

struct ListedVoice {
  std::string name, file;
  std::vector<std::string> languages;  // the main one first
};

// The voice that `espeak-ng -v name` would use. espeak-ng's own search isn't safe to call: it opens any file of that
// name, and crashes on names such as "all". It gives nothing if there are no voices at all.
std::optional<ListedVoice> find_voice(const PrivateLibrary& espeak, std::string_view name);

}  // namespace tdx::text
