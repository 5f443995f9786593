#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"

namespace tdx::stages {
namespace {

// A test that is costly, or follows costly work, is pending work too, so that it runs on the pool.
bool tests_on_pool(const Opening& opening, const ItemPredicate& predicate) {
  return opening.pool && (opening.stage->inputs.front()->traits.costly || predicate.traits().python);
}

ReadAhead::Options reading(const Opening& opening, const ItemPredicate& predicate) {
  if (!tests_on_pool(opening, predicate)) return {};
  auto options = ReadAhead::Options::on(opening.pool, opening.stage->traits.grouping);
  options.add_work = [&predicate, &meter = opening.run.meter(*opening.stage)](Element& input) {
    input.work().then_test(predicate, meter);
  };
  return options;
}

class FilterPlanner final : public BufferingPlanner {
 public:
  FilterPlanner(const Opening& opening, const ItemPredicatePtr& predicate)
      : BufferingPlanner(opening, reading(opening, *predicate)), predicate_(*predicate) {}

 private:
  std::optional<Element> accept(Element& input) override {
    if (passes(input.work())) return std::move(input);
    ++meter_.drops;
    return std::nullopt;
  }

  bool passes(Work& work) const {
    if (tests_on_pool(opening_, predicate_)) return work.passed_test();
    if (!predicate_.traits().python) return work.passes(predicate_);
    const Stopwatch stopwatch(meter_.nanoseconds);
    return work.passes(predicate_);
  }

  const ItemPredicate& predicate_;
};

}  // namespace

StagePtr filter(Call call, StagePtr input, ItemPredicatePtr predicate) {
  call = std::move(call).passing(predicate);
  const Traits tested = predicate->traits().python ? input->traits.applying(*predicate) : input->traits;
  return make_stage<FilterPlanner>({call, {input}, tested.looking().uneven(call)}, predicate);
}

}  // namespace tdx::stages
