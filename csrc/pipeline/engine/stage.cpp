#include "pipeline/engine/stage.h"

#include "support/errors.h"

namespace tdx {
namespace {

constexpr int64_t kMaxStages = 4000;

void collect(const Stage& stage, std::vector<const Stage*>& stages) {
  for (const StagePtr& input : stage.inputs) collect(*input, stages);
  stages.push_back(&stage);
}

}  // namespace

StagePtr finish_stage(Stage stage) {
  if (stage.description.empty()) stage.description = stage.call.describe();
  stage.n_states = stage.fit.is_ignored ? 0 : 1;
  for (const StagePtr& input : stage.inputs) {
    stage.n_states += input->n_states;
    stage.n_stages += input->n_stages;
  }
  if (stage.n_stages > kMaxStages) throw ValueError("a pipeline has at most ", kMaxStages, " stages");
  return std::make_shared<const Stage>(std::move(stage));
}

std::vector<const Stage*> stages_of(const Stage& last) {
  std::vector<const Stage*> stages;
  collect(last, stages);
  return stages;
}

std::vector<const Stage*> saved_stages_of(const Stage& last) {
  std::vector<const Stage*> stages = stages_of(last);
  std::erase_if(stages, [](const Stage* stage) { return stage->fit.is_ignored; });
  return stages;
}

}  // namespace tdx
