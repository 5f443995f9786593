// Datasets that are views of other datasets.
#include <algorithm>
#include <numeric>
#include <queue>

#include "pipeline/dataset.h"
#include "pipeline/failure.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kMaxDepth = 2000;

class Derived : public Dataset {
 public:
  Derived(Call call, std::vector<DatasetPtr> parts) : call_(std::move(call)), parts_(std::move(parts)) {
    for (const DatasetPtr& part : parts_) {
      Lineage inherited = part->lineage();
      lineage_.depth = std::max(lineage_.depth, inherited.depth + 1);
      if (inherited.transforms) lineage_.transforms = derive(lineage_.transforms.value_or(0), *inherited.transforms);
      lineage_.rate_fields.merge(inherited.rate_fields);
    }
    if (lineage_.depth > kMaxDepth) throw ValueError("a dataset can be derived through at most ", kMaxDepth, " others");
  }

  Call call() const override { return call_; }
  Lineage lineage() const override { return lineage_; }

 protected:
  const Dataset& part(size_t index = 0) const { return *parts_[index]; }

  Lineage lineage_;

 private:
  Call call_;
  std::vector<DatasetPtr> parts_;
};

class Mapped final : public Derived {
 public:
  Mapped(const DatasetPtr& dataset, TransformPtr transform)
      : Derived(Call("Dataset.map").with("self", dataset).with("func", transform), {dataset}),
        transform_(std::move(transform)) {
    lineage_.transforms = hash_text(transform_->signature(), lineage_.transforms.value_or(0));
    if (const std::string* field = transform_->rate_field()) lineage_.rate_fields.insert(*field);
  }

  int64_t size() const override { return part().size(); }
  std::string key(int64_t index) const override { return part().key(index); }
  std::string describe() const override { return concat(part().describe(), ".map(", transform_->describe(), ")"); }

  Item get(int64_t index) const override {
    Item item = part().get(index);
    try {
      transform_->apply(item, 0);
    } catch (const std::exception&) {
      throw blame(concat("Dataset.map(", transform_->describe(), ")"), key(index), item);
    }
    return item;
  }

 private:
  TransformPtr transform_;
};

class Prefixed final : public Derived {
 public:
  Prefixed(const DatasetPtr& dataset, std::string prefix)
      : Derived(Call("Dataset.prefix").with("self", dataset).with("prefix", prefix), {dataset}),
        prefix_(std::move(prefix)) {}

  int64_t size() const override { return part().size(); }
  std::string key(int64_t index) const override { return prefix_ + part().key(index); }
  Item get(int64_t index) const override { return part().get(index); }

 private:
  std::string prefix_;
};

class Subset final : public Derived {
 public:
  Subset(const DatasetPtr& dataset, Dims indices)
      : Derived(Call("_subset"), {dataset}), whole_(dataset), indices_(std::move(indices)) {}

  int64_t size() const override { return std::ssize(indices_); }
  std::string key(int64_t index) const override { return part().key(indices_[index]); }
  Item get(int64_t index) const override { return part().get(indices_[index]); }
  // The outcome is pickled, not the predicate, which may be a lambda or give another answer next time.
  Call call() const override { return Call("_subset").with("dataset", whole_).with("indices", indices_); }

 private:
  DatasetPtr whole_;
  std::vector<int64_t> indices_;
};

class Zipped final : public Derived {
 public:
  Zipped(const DatasetPtr& first, const DatasetPtr& second)
      : Derived(Call("Dataset.zip").with("self", first).with("other", second), {first, second}) {
    for (int64_t left = 0, right = 0; left < first->size() && right < second->size();) {
      const int order = first->key(left).compare(second->key(right));
      if (order == 0) pairs_.emplace_back(left, right);
      left += order <= 0;
      right += order >= 0;
    }
  }

  int64_t size() const override { return std::ssize(pairs_); }
  std::string key(int64_t index) const override { return part(0).key(pairs_[index].first); }

  Item get(int64_t index) const override {
    Item item = part(0).get(pairs_[index].first);
    item.update(part(1).get(pairs_[index].second));
    return item;
  }

 private:
  std::vector<std::pair<int64_t, int64_t>> pairs_;
};

class Merged final : public Derived {
 public:
  Merged(const std::vector<DatasetPtr>& parts, Call call) : Derived(std::move(call), parts) {
    using Head = std::pair<std::string, Row>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    const auto offer = [&](Row row) {
      if (row.second < part(row.first).size()) heads.emplace(part(row.first).key(row.second), row);
    };
    for (size_t index = 0; index < parts.size(); ++index) offer({index, 0});
    rows_.reserve(
        std::transform_reduce(parts.begin(), parts.end(), int64_t{0}, std::plus(), std::mem_fn(&Dataset::size)));
    while (!heads.empty()) {
      const auto [key, row] = heads.top();
      heads.pop();
      if (!heads.empty() && heads.top().first == key) {
        throw ValueError("cannot merge datasets that share the key '", key, "'; prefix() makes keys distinct");
      }
      rows_.push_back(row);
      offer({row.first, row.second + 1});
    }
  }

  int64_t size() const override { return std::ssize(rows_); }
  std::string key(int64_t index) const override { return part(rows_[index].first).key(rows_[index].second); }
  Item get(int64_t index) const override { return part(rows_[index].first).get(rows_[index].second); }

 private:
  using Row = std::pair<size_t, int64_t>;  // a part, and an index in it
  std::vector<Row> rows_;
};

// A point from 0 to 1 that depends on the seed and the item's own key or group alone, so that an item stays on its
// side of a split when the corpus grows.
double split_point(const Dataset& dataset, int64_t index, int64_t seed, const std::optional<std::string>& by) {
  try {
    return Random(hash_text(by ? dataset.get(index).label(*by) : dataset.key(index), seed)).uniform();
  } catch (const std::exception&) {
    throw blame("split", dataset.key(index));
  }
}

}  // namespace

DatasetPtr map_dataset(DatasetPtr dataset, TransformPtr transform) {
  if (transform->is_random()) {
    throw ValueError(transform->describe(),
                     " is random, and an item of a dataset has no epoch or position to seed it "
                     "with; map it over a sampler instead, as in dataset.permute_sample().map(...)");
  }
  return std::make_shared<Mapped>(dataset, std::move(transform));
}

DatasetPtr subset(DatasetPtr dataset, std::vector<int64_t> indices) {
  const bool ascending = std::ranges::adjacent_find(indices, std::greater_equal()) == indices.end();
  if (!ascending || (!indices.empty() && (indices.front() < 0 || indices.back() >= dataset->size()))) {
    throw ValueError("the indices of a subset must ascend within its dataset");
  }
  return std::make_shared<Subset>(dataset, std::move(indices));
}

DatasetPtr filter_dataset(DatasetPtr dataset, KeyPredicatePtr predicate) {
  std::vector<int64_t> kept;
  for (int64_t index = 0; index < dataset->size(); ++index) {
    check_interrupt();
    try {
      if ((*predicate)(dataset->key(index))) kept.push_back(index);
    } catch (const std::exception&) {
      throw blame(concat("Dataset.filter(", predicate->describe(), "), which is given keys and not items,"),
                  dataset->key(index));
    }
  }
  return subset(std::move(dataset), std::move(kept));
}

DatasetPtr zip_datasets(DatasetPtr first, DatasetPtr second) { return std::make_shared<Zipped>(first, second); }

DatasetPtr prefix_dataset(DatasetPtr dataset, std::string prefix) {
  return std::make_shared<Prefixed>(dataset, std::move(prefix));
}

DatasetPtr merge_datasets(std::vector<DatasetPtr> parts, Call call) {
  return std::make_shared<Merged>(parts, std::move(call));
}

std::pair<DatasetPtr, DatasetPtr> split_dataset(DatasetPtr dataset, double fraction, int64_t seed,
                                                std::optional<std::string> by) {
  if (!(fraction > 0 && fraction < 1)) throw ValueError("fraction must lie between 0 and 1, not ", fraction);
  std::vector<double> points(dataset->size());
  for (int64_t index = 0; index < dataset->size(); ++index) {
    check_interrupt();
    points[index] = split_point(*dataset, index, seed, by);
  }
  const auto [lowest, highest] = std::ranges::minmax_element(points);
  if (points.empty() || *lowest == *highest) {
    throw ValueError("a split needs at least two ", by ? concat("values of '", *by, "'") : "items");
  }
  std::vector<int64_t> training, validation;
  for (int64_t index = 0; index < dataset->size(); ++index) {
    // The two extremes see to it that neither part is empty.
    const bool held_out = points[index] == *lowest || (points[index] < fraction && points[index] != *highest);
    (held_out ? validation : training).push_back(index);
  }
  return {subset(dataset, std::move(training)), subset(dataset, std::move(validation))};
}

}  // namespace tdx
