// Stages that apply a transform to each item.
#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMaxProcesses = 256;

class MapPlanner final : public ElementwisePlanner {
 public:
  MapPlanner(const Opening& opening, const TransformPtr& transform)
      : ElementwisePlanner(opening), transform_(*transform) {}
  // For a stage that has a proxy.
  explicit MapPlanner(const Opening& opening) : MapPlanner(opening, opening.run.proxy(*opening.stage)) {}

 private:
  void extend(Element& element) const override {
    for (Work& work : element.works()) work.then(transform_, meter_, salt());
  }

  const Transform& transform_;
};

}  // namespace

StagePtr map(Call call, StagePtr input, TransformPtr transform) {
  return make_stage<MapPlanner>({std::move(call).passing(transform), {input}, input->traits.applying(*transform)},
                                transform);
}

StagePtr map_in_processes(Call call, StagePtr input, TransformPtr transform, int64_t processes,
                          std::function<TransformPtr()> make_proxy) {
  if (processes < 0 || processes > kMaxProcesses)
    throw ValueError("processes must be from 0 to ", kMaxProcesses, ", not ", processes);
  Traits traits = input->traits.applying(*transform);
  traits.processes += processes;
  return make_stage<MapPlanner>({.call = std::move(call).passing(transform),
                                 .inputs = {input},
                                 .traits = traits,
                                 .make_proxy = std::move(make_proxy)});
}

StagePtr relocate(Call call, StagePtr input, TransformPtr transform) {
  return make_stage<MapPlanner>({call, {input}, input->traits.applying(*transform), {.is_ignored = true}}, transform);
}

StagePtr zip_dataset(Call call, StagePtr input, DatasetPtr dataset, std::string key_key) {
  const TransformPtr transform = make_transform(call, [=](Item& item) {
    const std::string& key = item.text(key_key);
    const std::optional<int64_t> index = dataset->find(key);
    if (!index) throw KeyError("the dataset has no key '", key, "'");
    for (Field& field : dataset->get(*index)) {
      if (!item.find(field.name)) item.set(field.name, std::move(field.value));
    }
  });
  return make_stage<MapPlanner>(
      {.call = call, .inputs = {input}, .traits = input->traits.reading(*dataset), .dataset = dataset}, transform);
}

}  // namespace tdx::stages
