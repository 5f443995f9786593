#include "table/speaker_numbers.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

std::optional<std::string> speaker_at(const Dataset& dataset, int64_t index) {
  check_interrupt();
  const Value speaker = dataset.field(index, "speaker").value_or(None());
  if (const auto* name = std::get_if<std::string>(&speaker)) return *name;
  if (const auto* number = std::get_if<int64_t>(&speaker)) return std::to_string(*number);
  return std::nullopt;
}

std::pair<size_t, std::string_view> natural_order(const std::string& name) {
  const bool is_whole_number = !name.empty() && name.find_first_not_of("0123456789") == name.npos;
  return {is_whole_number ? name.size() : SIZE_MAX, name};
}

std::map<int64_t, std::set<std::string>> names_by_id(const Dataset& dataset) {
  std::map<int64_t, std::set<std::string>> names;
  // A transform may change the ids, and running it on every item could take hours.
  if (!dataset.lineage().transforms.empty()) return names;
  for (int64_t index = 0; index < dataset.size(); ++index) {
    const Value id = dataset.stored_field(index, "speaker_id").value_or(None());
    if (!std::holds_alternative<int64_t>(id)) continue;
    if (const auto name = speaker_at(dataset, index)) names[std::get<int64_t>(id)].insert(*name);
  }
  return names;
}

}  // namespace

std::vector<std::string> speakers_of(const Dataset& dataset) {
  std::unordered_set<std::string> distinct;
  for (int64_t index = 0; index < dataset.size(); ++index) {
    if (const auto name = speaker_at(dataset, index)) distinct.insert(*name);
  }
  std::vector<std::string> names(distinct.begin(), distinct.end());
  std::ranges::sort(names, {}, natural_order);
  return names;
}

DatasetPtr number_speakers(Call call, DatasetPtr dataset, std::optional<std::vector<std::string>> names) {
  std::unordered_map<std::string, int32_t> ids;
  for (const std::string& name : names ? *names : speakers_of(*dataset)) {
    if (!ids.emplace(name, static_cast<int32_t>(ids.size())).second) {
      throw ValueError("the speaker '", name, "' is in the list twice");
    }
  }
  std::vector<int32_t> numbers(dataset->size(), -1);
  for (int64_t index = 0; index < dataset->size(); ++index) {
    const auto name = speaker_at(*dataset, index);
    if (!name) continue;
    const auto found = ids.find(*name);
    if (found == ids.end()) {
      throw ValueError("the speaker '", *name, "' of '", dataset->key(index), "' is not in the list of speakers");
    }
    numbers[index] = found->second;
  }
  if (!numbers.empty() && std::ranges::max(numbers) < 0) throw ValueError("no item has a name in the field 'speaker'");
  return number_dataset(std::move(call), std::move(dataset), "speaker_id", std::move(numbers));
}

DatasetPtr merge_corpora(Call call, DatasetPtr first, DatasetPtr second) {
  const auto others = names_by_id(*second);
  for (const auto& [id, names] : names_by_id(*first)) {
    const auto other = others.find(id);
    if (other == others.end() || other->second == names) continue;
    throw ValueError("cannot merge datasets in which speaker_id ", id, " is both '", *names.begin(), "' and '",
                     *other->second.rbegin(), "'; call number_speakers(names) on each, with one list of all the names");
  }
  return merge_datasets(std::move(call).passing(first), {first, second});
}

}  // namespace tdx
