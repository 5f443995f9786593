// Pending items: what is planned in order, and computed on any thread.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>

#include "pipeline/engine/meter.h"
#include "pipeline/engine/trace.h"
#include "pipeline/failure.h"
#include "pipeline/transform.h"

namespace tdx {

// One item, or what remains to be done for it, or its failure. The meters and functions that it points to belong to
// the run that planned it.
class Work {
 public:
  Work(uint64_t identity, Item item);
  Work(uint64_t identity, Meter& maker, std::function<Item()> make);
  explicit Work(PipelineError failure);

  // A hash of the seed, the epoch and the position in the global stream.
  uint64_t identity() const { return identity_; }
  void set_identity(uint64_t identity) { identity_ = identity; }

  // `salt` tells this step's random numbers from those of the item's other steps.
  void then(const Transform& transform, Meter& meter, uint64_t salt = 0);
  void then_test(const ItemPredicate& predicate, Meter& meter);

  // These describe work that has been evaluated.
  const PipelineError* failure() const { return failure_.get(); }
  bool passed_test() const { return passed_test_; }
  Item& item();  // throws the failure
  // The exception being handled, as a failure of `stage` on this item.
  PipelineError blame(const Meter& stage) const { return tdx::blame(stage.stage, key_, item_); }

 private:
  friend void evaluate(std::span<Work> works);

  struct Step {
    const Transform* transform;
    const ItemPredicate* predicate;
    Meter* meter;
    uint64_t seed;
  };

  bool is_pending() const { return !failure_ && (make_ || next_step_ < steps_.size()); }
  bool awaits_python() const;
  // Runs the leading steps that are Python transforms, or those that are not.
  void advance(bool python);

  uint64_t identity_ = 0;
  Meter* stage_ = nullptr;  // the one at work
  std::function<Item()> make_;
  std::vector<Step> steps_;
  size_t next_step_ = 0;
  Item item_;
  std::string key_;  // kept for messages, since a transform may remove the field
  std::shared_ptr<const PipelineError> failure_;
  bool passed_test_ = false;
};

// Does all that is pending. An item's failure is kept in its Work; only Abort is thrown.
void evaluate(std::span<Work> works);

// Work whose item several others read. The first thread to need it does it.
class SharedWork {
 public:
  explicit SharedWork(Work work) : work_(std::move(work)) {}

  uint64_t identity() const { return work_.identity(); }
  const Item& item();  // throws the failure

 private:
  std::mutex mutex_;
  Work work_;
};

// Pending work that makes one item out of several. It has the first one's identity, and fails if any of them does.
Work combine(std::vector<Work> parts, Meter& maker, std::function<Item(std::vector<Item>&)> join);

inline constexpr int64_t kLongestPeriod = int64_t{1} << 40;

// What flows between stages: one item, or a batch of them. It is never empty.
struct Element {
  static Element of(Work work, Trace recipe);
  static Element failed(PipelineError failure);

  Work& work() { return works.front(); }

  std::vector<Work> works;
  Trace recipe, mark;
  int64_t pass = 0;    // changes where the source starts over
  int64_t period = 1;  // about how many items make one pass
};

}  // namespace tdx
