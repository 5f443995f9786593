// Datasets that are views of other datasets.
#include <algorithm>
#include <numeric>
#include <queue>

#include "item/dataset.h"
#include "item/failure.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kMaxDepth = 2000;

Lineage inherited(const std::vector<DatasetPtr>& parts, TransformPtr transform) {
  Lineage lineage;
  for (const DatasetPtr& part : parts) {
    lineage.depth = std::max(lineage.depth, part->lineage().depth + 1);
    std::ranges::copy(part->lineage().transforms, std::back_inserter(lineage.transforms));
  }
  if (lineage.depth > kMaxDepth) throw ValueError("a dataset can be derived through at most ", kMaxDepth, " others");
  if (transform) lineage.transforms.push_back(std::move(transform));
  return lineage;
}

// Each of its rows is a row of one of its parts.
class Derived : public Dataset {
 public:
  Derived(Call call, std::vector<DatasetPtr> parts, TransformPtr transform = nullptr)
      : Dataset(inherited(parts, std::move(transform))), call_(std::move(call)), parts_(std::move(parts)) {}

  int64_t size() const override { return part(0).size(); }
  Call call() const override { return call_; }

  std::string key(int64_t index) const override {
    const Row row = row_at(index);
    return part(row.part).key(row.index);
  }
  Item get(int64_t index) const override {
    const Row row = row_at(index);
    return part(row.part).get(row.index);
  }
  Item stored(int64_t index) const override {
    const Row row = row_at(index);
    return part(row.part).stored(row.index);
  }
  std::optional<Value> stored_field(int64_t index, std::string_view name) const override {
    const Row row = row_at(index);
    return part(row.part).stored_field(row.index, name);
  }

 protected:
  struct Row {
    size_t part;
    int64_t index;
    auto operator<=>(const Row&) const = default;
  };

  virtual Row row_at(int64_t index) const { return {0, index}; }
  const Dataset& part(size_t number) const { return *parts_[number]; }

 private:
  Call call_;
  std::vector<DatasetPtr> parts_;
};

class Mapped final : public Derived {
 public:
  Mapped(Call call, const DatasetPtr& dataset, const TransformPtr& transform)
      : Derived(std::move(call).passing(dataset), {dataset}, transform), transform_(*transform) {}

  std::string describe() const override { return concat(part(0).describe(), ".map(", transform_.describe(), ")"); }

  Item get(int64_t index) const override {
    Item item = part(0).get(index);
    try {
      transform_.apply(item, 0);
    } catch (const std::exception&) {
      throw blame(concat("Dataset.map(", transform_.describe(), ")"), key(index), item);
    }
    return item;
  }

 private:
  const Transform& transform_;  // the lineage owns it
};

class Prefixed final : public Derived {
 public:
  Prefixed(Call call, const DatasetPtr& dataset, std::string prefix)
      : Derived(std::move(call).passing(dataset), {dataset}), prefix_(std::move(prefix)) {}

  std::string key(int64_t index) const override { return prefix_ + part(0).key(index); }

 private:
  std::string prefix_;
};

class Numbered final : public Derived {
 public:
  Numbered(Call call, const DatasetPtr& dataset, std::string field, std::vector<int32_t> numbers)
      : Derived(std::move(call).passing(dataset), {dataset}), field_(std::move(field)), numbers_(std::move(numbers)) {}

  Item get(int64_t index) const override { return with_number(Derived::get(index), index); }
  Item stored(int64_t index) const override { return with_number(Derived::stored(index), index); }
  std::optional<Value> stored_field(int64_t index, std::string_view name) const override {
    if (name == field_ && numbers_[index] >= 0) return int64_t{numbers_[index]};
    return Derived::stored_field(index, name);
  }

 private:
  Item with_number(Item item, int64_t index) const {
    if (numbers_[index] >= 0) item.set(field_, int64_t{numbers_[index]});
    return item;
  }

  std::string field_;
  std::vector<int32_t> numbers_;
};

class Subset final : public Derived {
 public:
  Subset(const DatasetPtr& dataset, std::vector<int64_t> indices)
      : Derived(Call("_subset").passing(dataset), {dataset}), indices_(std::move(indices)) {}

  int64_t size() const override { return std::ssize(indices_); }
  // The outcome is pickled, not the predicate, which may be a lambda or give another answer next time.
  Call call() const override { return Derived::call().passing(to_value(indices_)); }

 private:
  Row row_at(int64_t index) const override { return {0, indices_[index]}; }

  std::vector<int64_t> indices_;
};

// A row of the first part, with the fields of the second on top.
class Zipped final : public Derived {
 public:
  Zipped(Call call, const DatasetPtr& first, const DatasetPtr& second)
      : Derived(std::move(call).passing(first), {first, second}) {
    for (int64_t left = 0, right = 0; left < first->size() && right < second->size();) {
      const int order = first->key(left).compare(second->key(right));
      if (order == 0) pairs_.emplace_back(left, right);
      if (order <= 0) ++left;
      if (order >= 0) ++right;
    }
  }

  int64_t size() const override { return std::ssize(pairs_); }

  Item get(int64_t index) const override {
    Item item = Derived::get(index);
    item.update(part(1).get(pairs_[index].second));
    return item;
  }
  Item stored(int64_t index) const override {
    Item item = Derived::stored(index);
    item.update(part(1).stored(pairs_[index].second));
    return item;
  }
  std::optional<Value> stored_field(int64_t index, std::string_view name) const override {
    const std::optional<Value> value = part(1).stored_field(pairs_[index].second, name);
    return value ? value : Derived::stored_field(index, name);
  }

 private:
  Row row_at(int64_t index) const override { return {0, pairs_[index].first}; }

  std::vector<std::pair<int64_t, int64_t>> pairs_;
};

class Merged final : public Derived {
 public:
  Merged(Call call, const std::vector<DatasetPtr>& parts) : Derived(std::move(call), parts) {
    using Head = std::pair<std::string, Row>;
    std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
    const auto offer = [&](Row row) {
      if (row.index < part(row.part).size()) heads.emplace(part(row.part).key(row.index), row);
    };
    for (size_t number = 0; number < parts.size(); ++number) offer({number, 0});
    rows_.reserve(
        std::transform_reduce(parts.begin(), parts.end(), int64_t{0}, std::plus(), std::mem_fn(&Dataset::size)));
    while (!heads.empty()) {
      const auto [key, row] = heads.top();
      heads.pop();
      if (!heads.empty() && heads.top().first == key) {
        throw ValueError("cannot merge datasets that share the key '", key, "'; prefix() makes keys distinct");
      }
      rows_.push_back(row);
      offer({row.part, row.index + 1});
    }
  }

  int64_t size() const override { return std::ssize(rows_); }

 private:
  Row row_at(int64_t index) const override { return rows_[index]; }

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

// Only the field that the predicate reads, where that is known.
Item input_of(const ItemPredicate& predicate, const Dataset& dataset, int64_t index) {
  if (const auto& name = predicate.traits().only_input) {
    if (auto value = dataset.field(index, *name)) return {{*name, std::move(*value)}};
  }
  return dataset.keyed(index);
}

}  // namespace

DatasetPtr map_dataset(Call call, DatasetPtr dataset, TransformPtr transform) {
  if (transform->traits().random) {
    throw ValueError(transform->describe(),
                     " is random, and an item of a dataset has no epoch or position to seed it "
                     "with; map it over a sampler instead, as in dataset.permute_sample().map(...)");
  }
  return std::make_shared<Mapped>(std::move(call), dataset, transform);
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

DatasetPtr filter_items(DatasetPtr dataset, ItemPredicatePtr predicate) {
  std::vector<int64_t> kept;
  for (int64_t index = 0; index < dataset->size(); ++index) {
    check_interrupt();
    try {
      if ((*predicate)(input_of(*predicate, *dataset, index))) kept.push_back(index);
    } catch (const std::exception&) {
      throw blame(concat("Dataset.filter(", predicate->describe(), ")"), dataset->key(index));
    }
  }
  return subset(std::move(dataset), std::move(kept));
}

DatasetPtr number_dataset(Call call, DatasetPtr dataset, std::string field, std::vector<int32_t> numbers) {
  return std::make_shared<Numbered>(std::move(call), dataset, std::move(field), std::move(numbers));
}

DatasetPtr zip_datasets(Call call, DatasetPtr first, DatasetPtr second) {
  return std::make_shared<Zipped>(std::move(call), first, second);
}

DatasetPtr prefix_dataset(Call call, DatasetPtr dataset, std::string prefix) {
  return std::make_shared<Prefixed>(std::move(call), dataset, std::move(prefix));
}

DatasetPtr merge_datasets(Call call, std::vector<DatasetPtr> parts) {
  return std::make_shared<Merged>(std::move(call), parts);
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
