#include "audio/pairs.h"

#include <algorithm>

#include "audio/samples.h"
#include "support/errors.h"

namespace tdx::audio {
namespace {

constexpr std::string_view kEnding = "_paired_with";

using Pair = std::pair<std::string, std::string>;

std::vector<Pair> pairs_in(const Item& item) {
  std::vector<Pair> pairs;
  for (const Field& field : item) {
    if (!field.name.ends_with(kEnding)) continue;
    const Pair pair(field.name.substr(0, field.name.size() - kEnding.size()), item.text(field.name));
    if (!item.find(pair.first) || !item.find(pair.second)) {
      throw KeyError("the field '", field.name, "' pairs '", pair.first, "' with '", pair.second,
                     "', but the item has ", item.names(), "; rename or drop paired waves after transforming them");
    }
    pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace

std::string pairing_field(std::string_view wave_key) { return std::string(wave_key).append(kEnding); }

std::vector<std::string> paired_waves(const Item& item, const std::string& wave_key) {
  const int64_t length = wave_of(item, wave_key).size(0);
  const std::vector<Pair> pairs = pairs_in(item);
  std::vector<std::string> keys{wave_key};
  for (size_t next = 0; next < keys.size(); ++next) {
    for (const auto& [one, other] : pairs) {
      if (one != keys[next] && other != keys[next]) continue;
      const std::string& partner = one == keys[next] ? other : one;
      if (std::ranges::find(keys, partner) == keys.end()) keys.push_back(partner);
    }
  }
  for (const std::string& key : keys) {
    if (wave_of(item, key).size(0) == length) continue;
    throw ValueError("the paired waves '", wave_key, "' and '", key, "' have ", length, " and ",
                     wave_of(item, key).size(0), " samples, so an earlier step has changed only one of them");
  }
  return keys;
}

}  // namespace tdx::audio
