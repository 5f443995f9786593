#include "item/dataset.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

class ImmediateDataset final : public Dataset {
 public:
  explicit ImmediateDataset(Entries entries) : entries_(std::move(entries)) {
    if (!std::ranges::is_sorted(entries_, {}, &Entries::value_type::first)) {
      std::ranges::sort(entries_, {}, &Entries::value_type::first);
    }
    for (auto& [key, item] : entries_) item.unshare();
  }

  int64_t size() const override { return std::ssize(entries_); }
  std::string key(int64_t index) const override { return entries_[index].first; }

  Item get(int64_t index) const override {
    const Item& item = entries_[index].second;
    std::vector<Field> fields;
    fields.reserve(item.size() + 3);  // stages are about to add more
    fields.assign(item.begin(), item.end());
    return Item(std::move(fields));
  }

  std::optional<Value> stored_field(int64_t index, std::string_view name) const override {
    const Value* value = entries_[index].second.find(name);
    return value ? std::optional(*value) : std::nullopt;
  }

  Call call() const override {
    std::vector<Field> items;
    for (const auto& [key, item] : entries_) items.push_back({key, record_of(item)});
    return Call("immediate_dataset").passing(record_of(Item(std::move(items))));
  }

 private:
  Entries entries_;
};

}  // namespace

std::string Dataset::describe() const { return concat("Dataset(", size(), size() == 1 ? " item)" : " items)"); }

std::optional<int64_t> Dataset::find(std::string_view wanted) const {
  int64_t low = 0, high = size();
  while (low < high) {
    const int64_t middle = std::midpoint(low, high);
    const int order = key(middle).compare(wanted);
    if (order == 0) return middle;
    if (order < 0) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

std::optional<Value> Dataset::field(int64_t index, std::string_view name) const {
  if (lineage_.transforms.empty()) return stored_field(index, name);
  const Item item = get(index);
  const Value* value = item.find(name);
  return value ? std::optional(*value) : std::nullopt;
}

Item Dataset::keyed(int64_t index) const {
  Item item = get(index);
  item.set("key", key(index));
  return item;
}

Item Dataset::at(std::string_view key) const {
  if (const auto index = find(key)) return get(*index);
  throw KeyError(key);
}

Item Dataset::at(int64_t index) const {
  if (index < -size() || index >= size()) throw IndexError("index ", index, " is out of range for ", size(), " items");
  return get(index < 0 ? index + size() : index);
}

std::vector<std::string> Dataset::keys() const {
  std::vector<std::string> keys(size());
  for (int64_t index = 0; index < size(); ++index) keys[index] = key(index);
  return keys;
}

Entries Dataset::entries() const {
  Entries entries;
  entries.reserve(size());
  for (int64_t index = 0; index < size(); ++index) {
    check_interrupt();
    entries.emplace_back(key(index), get(index)).second.unshare();
  }
  return entries;
}

uint64_t Dataset::keys_hash() const {
  if (keys_hash_ == 0) {
    uint64_t hash = 0;
    for (int64_t index = 0; index < size(); ++index) hash = hash_text(key(index), hash);
    keys_hash_ = hash;
  }
  return keys_hash_;
}

DatasetPtr immediate_dataset(Entries items) { return std::make_shared<ImmediateDataset>(std::move(items)); }

}  // namespace tdx
