// Items by sorted, unique key.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <set>

#include "pipeline/transform.h"

namespace tdx {

using Entries = std::vector<std::pair<std::string, Item>>;

// What a dataset has been derived through.
struct Lineage {
  int64_t depth = 0;
  std::optional<uint64_t> transforms;  // a hash of those that reading an item runs, if there are any
  std::set<std::string> rate_fields;   // where they put sample rates
};

// Immutable, and read by many threads at once. Keys are sorted by their UTF-8 bytes, which is Python's order too.
class Dataset : public Object {
 public:
  virtual int64_t size() const = 0;
  // `index` is from 0 to size() - 1.
  virtual std::string key(int64_t index) const = 0;
  virtual Item get(int64_t index) const = 0;
  // The call that makes it again, for pickle.
  virtual Call call() const = 0;
  virtual Lineage lineage() const { return {}; }

  std::string describe() const override;
  std::optional<int64_t> find(std::string_view key) const;
  // With its key in the field "key", as samplers yield it.
  Item keyed(int64_t index) const;
  // These raise as a dict and a list do.
  Item at(std::string_view key) const;
  Item at(int64_t index) const;
  std::vector<std::string> keys() const;
  Entries entries() const;
  // Its part of a checkpoint's fingerprint.
  std::string signature() const;

 private:
  mutable std::atomic<uint64_t> keys_hash_ = 0;
};

using DatasetPtr = std::shared_ptr<Dataset>;

// Copies the tensors, so that later edits of the originals change nothing.
DatasetPtr immediate_dataset(Entries items);

DatasetPtr map_dataset(DatasetPtr dataset, TransformPtr transform);
DatasetPtr subset(DatasetPtr dataset, std::vector<int64_t> indices);
DatasetPtr filter_dataset(DatasetPtr dataset, KeyPredicatePtr predicate);
DatasetPtr zip_datasets(DatasetPtr first, DatasetPtr second);
DatasetPtr prefix_dataset(DatasetPtr dataset, std::string prefix);
// The union, in one step however many parts there are. A shared key is an error. `call` is what pickle repeats.
DatasetPtr merge_datasets(std::vector<DatasetPtr> parts, Call call);

// The training part and the validation part.
std::pair<DatasetPtr, DatasetPtr> split_dataset(DatasetPtr dataset, double fraction, int64_t seed,
                                                std::optional<std::string> by);

}  // namespace tdx
