// Items by sorted, unique key.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>

#include "item/transform.h"

namespace tdx {

using Entries = std::vector<std::pair<std::string, Item>>;

// What a dataset has been derived through.
struct Lineage {
  int64_t depth = 0;
  std::vector<TransformPtr> transforms;  // those that reading an item runs
};

// Immutable, and read by many threads at once. Keys are sorted by their UTF-8 bytes, which is Python's order too.
class Dataset : public Object {
 public:
  explicit Dataset(Lineage lineage = {}) : lineage_(std::move(lineage)) {}

  virtual int64_t size() const = 0;
  // `index` is from 0 to size() - 1.
  virtual std::string key(int64_t index) const = 0;
  virtual Item get(int64_t index) const = 0;
  // The item without the transforms of its lineage.
  virtual Item stored(int64_t index) const { return get(index); }
  // One field of that, at a fraction of the cost.
  virtual std::optional<Value> stored_field(int64_t index, std::string_view name) const = 0;
  // One field of the item as `get` gives it. It is as cheap as `stored_field` unless the lineage has transforms.
  std::optional<Value> field(int64_t index, std::string_view name) const;
  // The call that makes it again, for pickle.
  virtual Call call() const = 0;

  const Lineage& lineage() const { return lineage_; }
  std::string describe() const override;
  std::optional<int64_t> find(std::string_view key) const;
  // With its key in the field "key", as samplers yield it.
  Item keyed(int64_t index) const;
  // These raise as a dict and a list do.
  Item at(std::string_view key) const;
  Item at(int64_t index) const;
  std::vector<std::string> keys() const;
  Entries entries() const;
  uint64_t keys_hash() const;

 private:
  Lineage lineage_;
  mutable std::atomic<uint64_t> keys_hash_ = 0;
};

using DatasetPtr = std::shared_ptr<Dataset>;

// Copies the tensors, so that later edits of the originals change nothing.
DatasetPtr immediate_dataset(Entries items);

// A `call` is what pickle repeats.
DatasetPtr map_dataset(Call call, DatasetPtr dataset, TransformPtr transform);
DatasetPtr subset(DatasetPtr dataset, std::vector<int64_t> indices);
DatasetPtr filter_dataset(DatasetPtr dataset, KeyPredicatePtr predicate);
DatasetPtr filter_items(DatasetPtr dataset, ItemPredicatePtr predicate);
// With one more field. `numbers` has its value for each row, or -1 to leave that row as it is.
DatasetPtr number_dataset(Call call, DatasetPtr dataset, std::string field, std::vector<int32_t> numbers);
DatasetPtr zip_datasets(Call call, DatasetPtr first, DatasetPtr second);
DatasetPtr prefix_dataset(Call call, DatasetPtr dataset, std::string prefix);
// The union, in one step however many parts there are. A shared key is an error.
DatasetPtr merge_datasets(Call call, std::vector<DatasetPtr> parts);

// The training part and the validation part.
std::pair<DatasetPtr, DatasetPtr> split_dataset(DatasetPtr dataset, double fraction, int64_t seed,
                                                std::optional<std::string> by);

}  // namespace tdx
