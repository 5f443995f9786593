// Words to IPA, with nothing lost in espeak-ng's fixed buffers.
#pragma once

#include "text/espeak/espeak.h"

namespace tdx::text {

// `words` holds no punctuation that should be kept. The result has a space between words.
std::string pronounce(Espeak& espeak, std::u32string_view words);

}  // namespace tdx::text
