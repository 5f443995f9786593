// A pipeline is an immutable graph of stages. Each run of it opens a planner on every stage.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/engine/run.h"

namespace tdx {

// What is known of a stream before it runs. A stage starts from its upstream's traits.
struct Traits {
  bool finite = true;
  bool costly = false;            // its elements carry pending work that belongs on a worker
  bool transformed = false;       // a transform or Python code stands between the sources and here
  bool planning_decodes = false;  // a stage looks at the results of those
  bool batched = false;           // an element is a list of items
  bool bulky = false;             // an element holds many items, or was stacked from many
  bool unseeded = false;          // a source has no seed
  bool unrepeatable = false;      // and something random depends on that source
  bool distributed = false;
  bool even = false;        // all ranks get the same number of elements, and later stages must keep it so
  bool rank_bound = false;  // a mark is valid only on the rank that made it
  int64_t random_stages = 0;
  int64_t size = 0;  // in stages
  std::set<std::string> rate_fields = {"sr", "sample_rate", "sampling_rate"};
};

// A stage's position in one run. One thread at a time moves it.
class Planner {
 public:
  virtual ~Planner() = default;
  // Plans the next element. An item's failure is an element too; after an exception the run is over.
  virtual std::optional<Element> next() = 0;
};

using PlannerPtr = std::unique_ptr<Planner>;
using StagePtr = std::shared_ptr<const Stage>;

// For a planner whose state fits in a lambda's captures.
template <class Next>
PlannerPtr make_planner(Next next) {
  struct Adapter final : Planner {
    explicit Adapter(Next function) : body(std::move(function)) {}
    std::optional<Element> next() override { return body(); }
    Next body;
  };
  return std::make_unique<Adapter>(std::move(next));
}

class Stage {
 public:
  Stage(std::string description, std::vector<StagePtr> upstreams);
  virtual ~Stage() = default;

  // A planner just after the element that carried `mark`. `pool` is that of the nearest queue downstream, if any.
  virtual PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const = 0;
  // The element that carried `recipe`, with its work pending again.
  Element rebuild(Run& run, const Trace& recipe) const;
  // The number of elements in a finite stream, if it can be known without decoding.
  virtual std::optional<int64_t> length(Run& run) const { return upstream().length(run); }
  virtual Setting setting() const { return {}; }
  // Its line in a checkpoint's fingerprint. Stages that don't affect the stream have none.
  virtual std::string signature() const { return description_; }

  const std::string& description() const { return description_; }
  const Traits& traits() const { return traits_; }
  const std::vector<StagePtr>& upstreams() const { return upstreams_; }
  const Stage& upstream() const { return *upstreams_.front(); }

 protected:
  virtual Element follow(Run& run, const Trace& recipe) const { return upstream().rebuild(run, recipe); }

  // A length found by planning a whole epoch, where that decodes nothing.
  std::optional<int64_t> count_by_planning(Run& run) const;
  // Declares that it draws random numbers, and returns the salt that tells them from other stages'. Counting only
  // random stages means that adding a queue, or any other plain stage, changes no random number.
  uint64_t declare_random();
  // Declares that how many elements it yields depends on their values.
  void declare_uneven();

  Traits traits_;

 private:
  std::string description_;
  std::vector<StagePtr> upstreams_;
};

// A stage that only adds pending work to each element, so its marks and recipes are its upstream's.
class ElementwiseStage : public Stage {
 public:
  ElementwiseStage(std::string description, StagePtr upstream) : Stage(std::move(description), {std::move(upstream)}) {}

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const final;

 private:
  virtual void extend(Element& element, Meter& meter) const = 0;
  Element follow(Run& run, const Trace& recipe) const final;
};

// Each stage once, every one after its upstreams.
std::vector<const Stage*> stages_of(const Stage& last);

}  // namespace tdx
