#include "pipeline/engine/checkpoint.h"

#include "item/fingerprint.h"
#include "support/errors.h"

namespace tdx {
namespace {

std::string name_of(Ranks ranks) {
  constexpr const char* kNames[] = {"undistributed", "same_state", "same_pace", "own_pace"};
  return kNames[static_cast<int>(ranks)];
}

Item describe_stage(const Stage& stage, const std::set<std::string>& length_fields) {
  Item described = fingerprint(stage.call);
  described.update({
      {"n_inputs", std::ssize(stage.inputs)},
      {"free_keywords", to_value(stage.fit.free_keywords)},
      {"size_keywords", to_value(stage.fit.size_keywords)},
      {"ranks", name_of(stage.traits.ranks)},
      {"finite", stage.traits.finite},
      {"has_own_seed", stage.seed && stage.seed->is_given},
  });
  if (stage.dataset) described.set("dataset", record_of(fingerprint(*stage.dataset, length_fields)));
  if (stage.fit.other_data) described.set("other_data", stage.fit.other_data());
  return described;
}

}  // namespace

Value describe_stages(const Stage& last) {
  const std::vector<const Stage*> stages = saved_stages_of(last);
  std::set<std::string> length_fields;
  for (const Stage* stage : stages) {
    if (stage->fit.length_field) length_fields.insert(*stage->fit.length_field);
  }
  std::map<const Stage*, Value> known;
  std::vector<Value> described;
  for (const Stage* stage : stages) {
    if (!known.contains(stage)) {
      Item fields = describe_stage(*stage, length_fields);
      fields.set("id", std::ssize(known));
      known[stage] = record_of(std::move(fields));
    }
    described.push_back(known[stage]);
  }
  return list_of(std::move(described));
}

Value store(const Stage& last, const Checkpoint& checkpoint) {
  const auto& [seeds, placements] = checkpoint.settings;
  std::vector<std::optional<int64_t>> stored_seeds;
  std::vector<Placement> stored_placements;
  for (const Stage* stage : saved_stages_of(last)) {
    // A fresh seed that nothing depends on would only make the ranks' states differ.
    const bool seed_matters = stage->seed && (stage->seed->is_given || last.traits.seeding == Seeding::missed);
    stored_seeds.push_back(seed_matters ? std::optional(seeds.at(stage)) : std::nullopt);
    if (stage->placement) stored_placements.push_back(placements.at(stage));
  }
  return record_of({{"epoch", checkpoint.epoch},
                    {"may_roll_over", checkpoint.may_roll_over},
                    {"states", store(checkpoint.position)},
                    {"seeds", store(stored_seeds)},
                    {"placements", store(stored_placements)}});
}

Checkpoint load(const Stage& last, const Item& stored, Settings settings) {
  Checkpoint checkpoint{.settings = std::move(settings)};
  load(stored.at("epoch"), checkpoint.epoch);
  load(stored.at("may_roll_over"), checkpoint.may_roll_over);
  load(stored.at("states"), checkpoint.position);
  const std::vector<const Stage*> stages = saved_stages_of(last);
  const auto* seeds = object_in<List>(stored.at("seeds"));
  if (!seeds || seeds->values.size() != stages.size() || checkpoint.position.size() != stages.size())
    throw_damaged_checkpoint();
  for (size_t index = 0; index < stages.size(); ++index) {
    const auto* seed = std::get_if<int64_t>(&seeds->values[index]);
    if (seed && stages[index]->seed) checkpoint.settings.seeds[stages[index]] = *seed;
  }
  return checkpoint;
}

}  // namespace tdx
