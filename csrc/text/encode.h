// Text to the ids that a model embeds. `unknown` is "error" or "skip".
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "item/transform.h"
#include "support/errors.h"

namespace tdx::text {

// int32 [L] ids of symbols, and int8 [L, 16] counts of extras.
std::tuple<Tensor, Tensor> encode_ipa(std::string_view ipa, bool diphthongs, std::string_view unknown);

TransformPtr encode_ipa_transform(Call call, std::string ipa_key, std::string phone_id_key, std::string extra_key,
                                  std::string n_phone_key, bool diphthongs, std::string unknown);

// Characters or symbols whose ids are their places, or symbols with one or more ids each.
using SymbolMap = std::map<std::string, std::variant<int64_t, std::vector<int64_t>>>;
using Symbols = std::variant<std::string, std::vector<std::string>, SymbolMap>;
// An id, or one of the symbols.
using Token = std::variant<int64_t, std::string, None>;

TransformPtr encode_characters_transform(Call call, std::string text_key, std::string id_key, Symbols symbols,
                                         Token blank, std::string unknown, Token start, Token end);

inline bool skips(std::string_view unknown) {
  if (unknown != "error" && unknown != "skip")
    throw ValueError("unknown must be 'error' or 'skip', not '", unknown, "'");
  return unknown == "skip";
}

}  // namespace tdx::text
