// Streams of a dataset's items. A position is both the recipe of an item and, plus one, the mark after it.
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

enum class Order { sorted, permuted, with_replacement };

class Source final : public Stage {
 public:
  Source(Call call, DatasetPtr dataset, Order order, Seed seed, std::optional<int64_t> passes)
      : Stage(std::move(call).with("self", dataset).with("seed", seed, {}).describe(), {}),
        dataset_(std::move(dataset)),
        order_(order),
        seed_(seed ? *seed : fresh_seed()),
        passes_(passes) {
    if (dataset_->size() == 0) throw ValueError("cannot sample from an empty dataset");
    if (passes) end_ = checked_product(*passes, dataset_->size());
    traits_.finite = passes.has_value();
    traits_.costly = traits_.transformed = dataset_->lineage().transforms.has_value();
    traits_.unseeded = !seed;
    traits_.unrepeatable = !seed && order != Order::sorted;
    traits_.rate_fields.merge(dataset_->lineage().rate_fields);
  }

  PlannerPtr open(Run& run, Pool*, const Trace& mark) const override {
    return make_planner(
        [this, &run, &meter = run.meter(*this), position = mark.number(end_)]() mutable -> std::optional<Element> {
          if (position == end_) return std::nullopt;
          Element element = follow(run, position);
          element.mark = ++position;
          ++meter.items;
          return element;
        });
  }

  std::optional<int64_t> length(Run&) const override { return end_; }
  Setting setting() const override { return {.seed = seed_, .seed_is_given = !traits_.unseeded}; }

  std::string signature() const override {
    static constexpr std::string_view kNames[] = {"iterate", "permute_sample", "sample"};
    return concat(kNames[static_cast<int>(order_)], "(epochs=", describe(to_value(passes_)), ") over ",
                  dataset_->signature());
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override {
    const int64_t size = dataset_->size(), position = recipe.number(end_ - 1), place = position % size;
    // Counting passes across epochs makes n epochs of one pass the same stream as one epoch of n. An endless epoch
    // gets more passes than any run will make.
    const uint64_t pass = run.epoch() * static_cast<uint64_t>(passes_.value_or(int64_t{1} << 32)) + position / size;
    const uint64_t pass_seed = derive(*run.setting(*this).seed, pass), identity = derive(pass_seed, place);
    const int64_t index = order_ == Order::sorted     ? place
                          : order_ == Order::permuted ? permuted(place, size, pass_seed)
                                                      : Random(identity).below(size);
    Element element =
        Element::of(Work(identity, run.meter(*this), [this, index] { return dataset_->keyed(index); }), position);
    element.pass = position / size;
    element.period = size;
    return element;
  }

  DatasetPtr dataset_;
  Order order_;
  int64_t seed_;
  std::optional<int64_t> passes_;
  int64_t end_ = INT64_MAX / 2;
};

}  // namespace

StagePtr sample(DatasetPtr dataset, Seed seed) {
  return std::make_shared<Source>(Call("sample"), std::move(dataset), Order::with_replacement, seed, std::nullopt);
}

StagePtr permute_sample(DatasetPtr dataset, Seed seed, std::optional<int64_t> epochs) {
  if (epochs) require_positive("epochs", *epochs);
  return std::make_shared<Source>(Call("permute_sample").with("epochs", epochs, {}), std::move(dataset),
                                  Order::permuted, seed, epochs);
}

StagePtr iterate(DatasetPtr dataset, Seed seed) {
  return std::make_shared<Source>(Call("iterate"), std::move(dataset), Order::sorted, seed, 1);
}

}  // namespace tdx::stages
