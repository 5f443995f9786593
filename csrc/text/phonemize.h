// Text to IPA, with its punctuation kept.
#pragma once

#include <string>
#include <string_view>

#include "item/transform.h"

namespace tdx::text {

// Without `lower`, a text is read in lower case if it is several words, all in capitals.
std::string phonemize(std::string_view text, const std::string& language, std::optional<bool> lower);

TransformPtr phonemize_transform(Call call, std::string text_key, std::string ipa_key, std::string language,
                                 std::optional<bool> lower);

}  // namespace tdx::text
