// Batches of items whose sort keys fall in the same range.
#include <algorithm>

#include "pipeline/engine/inspector.h"
#include "pipeline/engine/ledger.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct Options {
  std::string sort_key;
  Partition partition;
  bool drop, drop_last;
};

class Buckets final : public Inspector {
 public:
  Buckets(const Stage& stage, const Options& options, Run& run, Pool* pool, const Trace& mark)
      : Inspector(stage, run, pool, mark), options_(options), buckets_(options.partition.size()) {
    replay(Ledger::entries(mark[1]), [&](Element& input, size_t) { accept(input); });
  }

 private:
  struct Entry {
    double length;
    Ledger::Slot slot;
    Element element;
  };

  void accept(Element& input) override {
    const double length = input.work().item().length(options_.sort_key);
    const auto range = std::ranges::find_if(options_.partition, [&](const auto& candidate) {
      return std::get<0>(candidate) <= length && length < std::get<1>(candidate);
    });
    if (range == options_.partition.end()) {
      if (options_.drop) return drop();
      throw ValueError("its '", options_.sort_key, "' of ", length,
                       " is in no range of the partition; widen the partition or pass drop=True");
    }
    std::vector<Entry>& bucket = buckets_[range - options_.partition.begin()];
    bucket.push_back({length, ledger_.add(input.recipe), std::move(input)});
    if (std::ssize(bucket) == std::get<2>(*range)) push(take(bucket));
  }

  std::optional<Element> emit() override {
    if (!ended() || options_.drop_last) return std::nullopt;
    const auto partial = std::ranges::find_if_not(buckets_, &std::vector<Entry>::empty);
    return partial == buckets_.end() ? std::nullopt : std::optional(take(*partial));
  }

  Element take(std::vector<Entry>& bucket) {
    std::ranges::stable_sort(bucket, std::greater(), &Entry::length);
    std::vector<Element> elements;
    for (Entry& entry : std::exchange(bucket, {})) {
      ledger_.remove(entry.slot);
      elements.push_back(std::move(entry.element));
    }
    return gather(std::move(elements));
  }

  Trace save() override { return ledger_.snapshot(); }

  const Options& options_;
  std::vector<std::vector<Entry>> buckets_;
  Ledger ledger_;
};

class Bucket final : public InspectingStage {
 public:
  Bucket(const Call& call, StagePtr upstream, Options options)
      : InspectingStage(call.describe(), std::move(upstream)), options_(std::move(options)) {
    declare_uneven();
    traits_.batched = traits_.bulky = true;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Buckets>(*this, options_, run, pool, mark);
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override { return regather(upstream(), run, recipe); }

  Options options_;
};

}  // namespace

StagePtr bucket(StagePtr upstream, std::string sort_key, Partition partition, bool drop, bool drop_last) {
  if (partition.empty()) throw ValueError("the partition has no range");
  for (const auto& [low, high, size] : partition) {
    if (!(low < high)) throw ValueError("the range from ", low, " to ", high, " is empty");
    require_positive("a batch size", size);
  }
  const Call call = Call("bucket")
                        .with("sort_key", sort_key)
                        .with("partition", partition)
                        .with("drop", drop, false)
                        .with("drop_last", drop_last, false);
  return std::make_shared<Bucket>(call, std::move(upstream),
                                  Options{std::move(sort_key), std::move(partition), drop, drop_last});
}

}  // namespace tdx::stages
