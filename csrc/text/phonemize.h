// Text to IPA, with its punctuation kept.
#pragma once

#include <string>
#include <string_view>

#include "item/transform.h"

namespace tdx::text {

std::string phonemize(std::string_view text, const std::string& language);

TransformPtr phonemize_transform(Call call, std::string text_key, std::string ipa_key, std::string language,
                                 bool lower);

}  // namespace tdx::text
