#include <algorithm>

#include "text/encode.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

constexpr int32_t kNoId = -1;

// Each character's id, by code point. A longer symbol, such as "<blank>", only takes up its id.
std::vector<int32_t> index_symbols(const std::variant<std::string, std::vector<std::string>>& symbols) {
  std::vector<int32_t> ids;
  int32_t next_id = 0;
  const auto add = [&](std::u32string_view symbol) {
    if (symbol.size() == 1) {
      if (symbol[0] >= ids.size()) ids.resize(symbol[0] + 1, kNoId);
      ids[symbol[0]] = next_id;
    }
    ++next_id;
  };
  if (const auto* characters = std::get_if<std::string>(&symbols)) {
    for (const char32_t c : decode_utf8(*characters)) add({&c, 1});
  } else {
    for (const auto& symbol : std::get<1>(symbols)) add(decode_utf8(symbol));
  }
  if (ids.empty()) throw ValueError("symbols has no single character");
  return ids;
}

}  // namespace

TransformPtr encode_characters_transform(Call call, std::string text_key, std::string id_key,
                                         std::variant<std::string, std::vector<std::string>> symbols,
                                         std::optional<int64_t> blank, std::string unknown) {
  if (blank && *blank < 0) throw ValueError("blank must be an id, not ", *blank);
  return make_transform(
      std::move(call), [=, table = index_symbols(symbols), skips_unknown = skips(unknown)](Item& item) {
        const std::u32string text = decode_utf8(item.text(text_key));
        std::vector<int64_t> ids;
        ids.reserve(blank ? 2 * text.size() + 1 : text.size());
        if (blank) ids.push_back(*blank);
        for (const char32_t c : text) {
          if (c < table.size() && table[c] != kNoId) {
            ids.push_back(table[c]);
            if (blank) ids.push_back(*blank);
          } else if (!skips_unknown) {
            throw ValueError(name_character(c), " is not in symbols; add it, or pass unknown='skip' to leave it out");
          }
        }
        auto tensor = Tensor::empty({std::ssize(ids)}, DType::int64);
        std::ranges::copy(ids, tensor.data<int64_t>());
        item.set(id_key, std::move(tensor));
      });
}

}  // namespace tdx::text
