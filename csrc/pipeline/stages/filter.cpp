#include "pipeline/engine/inspector.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class Sieve final : public Inspector {
 public:
  Sieve(const Stage& stage, Run& run, const Trace& mark, Window window)
      : Inspector(stage, run, mark, std::move(window)) {}

 private:
  void accept(Element& input) override {
    input.work().item();
    input.work().passed_test() ? push(std::move(input)) : drop();
  }
};

class Filter final : public InspectingStage {
 public:
  Filter(StagePtr upstream, ItemPredicatePtr predicate)
      : InspectingStage(concat("filter(", predicate->describe(), ")"), std::move(upstream)),
        predicate_(std::move(predicate)) {
    declare_uneven();
    traits_.planning_decodes |= predicate_->is_python();
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    // The predicate is pending work too, so that it runs on the pool.
    auto tested = make_planner([this, input = upstream().open(run, pool, mark[0]), &meter = run.meter(*this)] {
      std::optional<Element> element = input->next();
      if (element) element->work().then_test(*predicate_, meter);
      return element;
    });
    Traits traits = upstream().traits();
    traits.costly |= predicate_->is_python();
    return std::make_unique<Sieve>(*this, run, mark, Window(std::move(tested), pool, traits));
  }

  std::string signature() const override { return concat("filter(", predicate_->signature(), ")"); }

 private:
  ItemPredicatePtr predicate_;
};

}  // namespace

StagePtr filter(StagePtr upstream, ItemPredicatePtr predicate) {
  return std::make_shared<Filter>(std::move(upstream), std::move(predicate));
}

}  // namespace tdx::stages
