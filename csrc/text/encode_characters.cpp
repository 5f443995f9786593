#include <algorithm>

#include "text/encode.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

using Ids = std::vector<int64_t>;

class Vocabulary {
 public:
  struct Entry {
    std::u32string symbol;
    Ids ids;
  };

  explicit Vocabulary(const Symbols& symbols) {
    std::visit([&](const auto& given) { add_all(given); }, symbols);
    if (by_first_character_.empty()) throw ValueError("symbols has no single character");
    for (auto& candidates : by_first_character_) {
      std::ranges::sort(candidates, std::greater(), [](const Entry* entry) { return entry->symbol.size(); });
    }
  }
  Vocabulary(const Vocabulary&) = delete;

  // The longest symbol that `text` starts with, or null.
  const Entry* match(std::u32string_view text) const {
    if (text.front() >= by_first_character_.size()) return nullptr;
    for (const Entry* entry : by_first_character_[text.front()]) {
      if (entry->symbol.size() == 1 || text.starts_with(entry->symbol)) return entry;
    }
    return nullptr;
  }

  Ids ids_of(std::string_view argument, const Token& token) const {
    if (std::holds_alternative<None>(token)) return {};
    if (const auto* id = std::get_if<int64_t>(&token)) {
      if (*id < 0) throw ValueError(argument, " must be an id, not ", *id);
      return {*id};
    }
    const std::string& symbol = std::get<std::string>(token);
    const auto found = entries_.find(decode_utf8(symbol));
    if (found == entries_.end()) throw ValueError(argument, " is '", symbol, "', which is not in symbols");
    return found->second.ids;
  }

 private:
  void add(const std::u32string& symbol, Ids ids, bool is_matched) {
    const auto [place, is_new] = entries_.insert_or_assign(symbol, Entry{symbol, std::move(ids)});
    if (!is_new || !is_matched) return;
    if (symbol.front() >= by_first_character_.size()) by_first_character_.resize(symbol.front() + 1);
    by_first_character_[symbol.front()].push_back(&place->second);
  }

  void add_all(const std::string& characters) {
    int64_t id = 0;
    for (const char32_t c : decode_utf8(characters)) add({c}, {id++}, true);
  }

  // In a list, a longer symbol, such as "<blank>", only takes up its id.
  void add_all(const std::vector<std::string>& symbols) {
    int64_t id = 0;
    for (const std::string& text : symbols) {
      const std::u32string symbol = decode_utf8(text);
      add(symbol, {id++}, symbol.size() == 1);
    }
  }

  void add_all(const SymbolMap& symbols) {
    for (const auto& [symbol, value] : symbols) {
      const Ids ids = value.index() == 0 ? Ids{std::get<0>(value)} : std::get<1>(value);
      if (std::ranges::any_of(ids, [](int64_t id) { return id < 0; })) {
        throw ValueError("the symbol '", symbol, "' has a negative id");
      }
      add(decode_utf8(symbol), ids, !symbol.empty());
    }
  }

  std::map<std::u32string, Entry> entries_;
  std::vector<std::vector<const Entry*>> by_first_character_;  // longest first
};

struct EncodeTransform {
  std::string text_key, id_key;
  std::shared_ptr<const Vocabulary> vocabulary;
  Ids start, blank, end;
  bool skips_unknown;

  void operator()(Item& item) const {
    const std::u32string text = decode_utf8(item.text(text_key));
    Ids ids;
    ids.reserve(start.size() + (text.size() + 1) * (blank.size() + 1) + end.size());
    const auto append = [&](const Ids& more) {
      for (const int64_t id : more) ids.push_back(id);
    };
    append(start);
    append(blank);
    for (std::u32string_view rest = text; !rest.empty();) {
      const Vocabulary::Entry* entry = vocabulary->match(rest);
      if (!entry && !skips_unknown) {
        throw ValueError(name_character(rest[0]), " is not in symbols; add it, or pass unknown='skip' to leave it out");
      }
      if (entry && !entry->ids.empty()) {
        append(entry->ids);
        append(blank);
      }
      rest.remove_prefix(entry ? entry->symbol.size() : 1);
    }
    append(end);
    auto tensor = Tensor::empty({std::ssize(ids)}, DType::int64);
    std::ranges::copy(ids, tensor.data<int64_t>());
    item.set(id_key, std::move(tensor));
  }
};

}  // namespace

TransformPtr encode_characters_transform(Call call, std::string text_key, std::string id_key, Symbols symbols,
                                         Token blank, std::string unknown, Token start, Token end) {
  const auto vocabulary = std::make_shared<const Vocabulary>(symbols);
  return make_transform(
      std::move(call),
      EncodeTransform{text_key, id_key, vocabulary, vocabulary->ids_of("start", start),
                      vocabulary->ids_of("blank", blank), vocabulary->ids_of("end", end), skips(unknown)});
}

}  // namespace tdx::text
