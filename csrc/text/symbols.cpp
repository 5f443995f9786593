#include "text/symbols.h"

#include "text/unicode.h"

namespace tdx::text {

std::vector<std::string> symbols() { return {std::begin(kSymbols), std::end(kSymbols)}; }

std::map<std::string, int64_t> symbol_to_id() {
  std::map<std::string, int64_t> ids;
  for (int64_t id = 0; id < kSymbolCount; ++id) ids.emplace(kSymbols[id], id);
  return ids;
}

std::vector<std::string> extras() {
  std::vector<std::string> names;
  for (const char32_t extra : kExtras) names.push_back(encode_utf8({&extra, 1}));
  return names;
}

}  // namespace tdx::text
