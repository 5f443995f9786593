#include "pipeline/engine/stage.h"

#include <algorithm>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kMaxStages = 4000;

void collect(const Stage& stage, std::vector<const Stage*>& stages) {
  if (std::ranges::find(stages, &stage) != stages.end()) return;  // mix() may reach one stage twice
  for (const StagePtr& upstream : stage.upstreams()) collect(*upstream, stages);
  stages.push_back(&stage);
}

}  // namespace

Stage::Stage(std::string description, std::vector<StagePtr> upstreams)
    : description_(std::move(description)), upstreams_(std::move(upstreams)) {
  for (const StagePtr& upstream : upstreams_) {
    const Traits& other = upstream->traits();
    traits_.finite &= other.finite;
    for (const auto flag :
         {&Traits::costly, &Traits::transformed, &Traits::planning_decodes, &Traits::batched, &Traits::bulky,
          &Traits::unseeded, &Traits::unrepeatable, &Traits::distributed, &Traits::even, &Traits::rank_bound}) {
      traits_.*flag |= other.*flag;
    }
    traits_.random_stages = std::max(traits_.random_stages, other.random_stages);
    traits_.size += other.size;
    traits_.rate_fields.insert(other.rate_fields.begin(), other.rate_fields.end());
  }
  if (++traits_.size > kMaxStages) throw ValueError("a pipeline has at most ", kMaxStages, " stages");
}

Element Stage::rebuild(Run& run, const Trace& recipe) const {
  const std::string* message = recipe.message();
  if (!message) return follow(run, recipe);
  return Element::of(Work(PipelineError({"an item from before the checkpoint"}, *message)), recipe);
}

std::optional<int64_t> Stage::count_by_planning(Run& run) const {
  if (traits_.planning_decodes) return std::nullopt;
  int64_t count = 0;
  for (const PlannerPtr planner = open(run, nullptr, {}); planner->next(); ++count) check_interrupt();
  return count;
}

uint64_t Stage::declare_random() {
  traits_.unrepeatable |= traits_.unseeded;
  traits_.rank_bound |= traits_.unseeded && traits_.distributed;  // each rank has its own seed
  return ++traits_.random_stages;
}

void Stage::declare_uneven() {
  if (traits_.even && traits_.finite) {
    throw ValueError(
        description_,
        " after distribute() could leave ranks with different counts, which hangs training. "
        "Put it before distribute(), make the source endless, or pass even=False; for shards, fix samples_per_shard");
  }
  traits_.rank_bound |= traits_.distributed;
}

PlannerPtr ElementwiseStage::open(Run& run, Pool* pool, const Trace& mark) const {
  return make_planner([this, input = upstream().open(run, pool, mark), &meter = run.meter(*this)] {
    std::optional<Element> element = input->next();
    if (element) extend(*element, meter);
    return element;
  });
}

Element ElementwiseStage::follow(Run& run, const Trace& recipe) const {
  Element element = upstream().rebuild(run, recipe);
  extend(element, run.meter(*this));
  return element;
}

std::vector<const Stage*> stages_of(const Stage& last) {
  std::vector<const Stage*> stages;
  collect(last, stages);
  return stages;
}

}  // namespace tdx
