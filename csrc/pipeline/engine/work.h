// One item on its way: planned in order, and computed on any thread.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "item/dataset.h"
#include "item/failure.h"
#include "pipeline/engine/meter.h"

namespace tdx {

// Which clip an item is a copy of.
struct Origin {
  uint64_t clip;
  int64_t pass = 0;   // grows where the source starts over
  uint64_t lane = 0;  // tells apart sources whose passes overlap in time
};

// An item, or what remains to be done for it, or its failure. The meters, datasets and functions that it points to
// belong to the run that planned it.
class Work {
 public:
  Work(uint64_t identity, Item item);
  Work(uint64_t identity, Meter& maker, std::function<Item()> make);
  // This one allocates nothing, since most rows that a rank plans are for other ranks.
  Work(uint64_t identity, Meter& maker, const Dataset& dataset, int64_t row)
      : identity(identity), origin{identity}, meter_(&maker), dataset_(&dataset), row_(row) {}
  explicit Work(PipelineError failure);

  uint64_t identity;  // a hash of the seed, the epoch and the position in the global stream
  Origin origin;

  // `salt` tells this step's random numbers from those of the item's other steps.
  void then(const Transform& transform, Meter& meter, uint64_t salt = 0);
  void then_test(const ItemPredicate& predicate, Meter& meter);

  // These do what is pending, and throw the failure.
  Item& item();
  bool passed_test();
  // These read a single field of a row where that is enough.
  double length(const std::string& field);
  bool passes(const ItemPredicate& predicate);

  // Of work that has been evaluated.
  const PipelineError* failure() const { return progress_ && progress_->failure ? &*progress_->failure : nullptr; }
  // The exception being handled, as a failure of `stage` on this item.
  PipelineError blame(const Meter& stage);

 private:
  friend void evaluate(std::span<Work> works);

  struct Step {
    const Transform* transform;
    const ItemPredicate* predicate;
    Meter* meter;
    uint64_t seed;
  };

  struct Progress {
    std::function<Item()> make;
    std::vector<Step> steps;
    size_t next_step = 0;
    Item item;
    std::string key;  // kept for messages, since a transform may remove the field
    std::optional<PipelineError> failure;
    bool passed_test = false;
  };

  Progress& progress();
  std::optional<Value> peek(const std::string& field) const;
  bool is_pending() const;
  bool awaits_python() const;
  // Runs the leading steps that are Python transforms, or those that are not.
  void advance(bool python);

  Meter* meter_ = nullptr;  // of the stage at work
  const Dataset* dataset_ = nullptr;
  int64_t row_ = 0;
  std::unique_ptr<Progress> progress_;
};

// Does all that is pending. An item's failure is kept in its Work; only Abort is thrown.
void evaluate(std::span<Work> works);

// Work whose item several others read. The first thread to need it does it.
class SharedWork {
 public:
  explicit SharedWork(Work work) : work_(std::move(work)) {}

  uint64_t identity() const { return work_.identity; }
  const Origin& origin() const { return work_.origin; }
  const Item& item();  // throws the failure

 private:
  std::mutex mutex_;
  Work work_;
  std::exception_ptr abort_;  // which has left the work half done
};

// Pending work that makes one item out of several. It passes for the first one, and fails if any of them does.
Work combine(std::vector<Work> parts, Meter& maker, std::function<Item(std::vector<Item>&)> join);

}  // namespace tdx
