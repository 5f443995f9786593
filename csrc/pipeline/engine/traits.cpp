#include "pipeline/engine/traits.h"

#include "support/errors.h"

namespace tdx {

Traits Traits::random() const {
  Traits after = *this;
  ++after.random_stages;
  raise_to(after.epochs, Epochs::same_count);
  if (seeding == Seeding::given) return after;
  after.seeding = Seeding::missed;
  if (is_distributed()) after.ranks = Ranks::own_pace;  // each rank has its own seed
  return after;
}

Traits Traits::applying(const Function& function) const {
  Traits after = function.traits().random ? random() : *this;
  after.costly = true;
  raise_to(after.decoding, Decoding::pending);
  if (function.traits().unit_field) after.unit_fields.insert(*function.traits().unit_field);
  return after;
}

Traits Traits::reading(const Dataset& dataset) const {
  Traits after = *this;
  for (const TransformPtr& transform : dataset.lineage().transforms) after = after.applying(*transform);
  return after;
}

Traits Traits::looking() const {
  Traits after = *this;
  after.costly = false;
  if (decoding == Decoding::pending) after.decoding = Decoding::to_plan;
  return after;
}

Traits Traits::uneven(const Call& stage) const {
  if (even && finite) {
    throw ValueError(
        stage.describe(),
        " after distribute() could leave ranks with different counts, which hangs training. "
        "Put it before distribute(), make the source endless, or pass even=False; for shards, fix samples_per_shard");
  }
  Traits after = *this;
  if (epochs != Epochs::same_items) after.epochs = Epochs::differ;
  if (is_distributed()) after.ranks = Ranks::own_pace;
  return after;
}

Traits Traits::buffering(const Call& stage) const {
  Traits after = looking().uneven(stage);
  after.epochs = Epochs::differ;
  return after;
}

Traits Traits::batching() const {
  Traits after = *this;
  after.grouping = Grouping::batch;
  raise_to(after.epochs, Epochs::same_count);
  return after;
}

Traits Traits::merging(const Traits& other) const {
  Traits after = *this;
  after.finite = finite && other.finite;
  after.shuffled = shuffled || other.shuffled;
  after.costly = costly || other.costly;
  after.even = even || other.even;
  raise_to(after.grouping, other.grouping);
  raise_to(after.decoding, other.decoding);
  raise_to(after.seeding, other.seeding);
  raise_to(after.epochs, other.epochs);
  raise_to(after.ranks, other.ranks);
  raise_to(after.random_stages, other.random_stages);
  after.processes += other.processes;
  after.unit_fields.insert(other.unit_fields.begin(), other.unit_fields.end());
  after.suffixes.insert(other.suffixes.begin(), other.suffixes.end());
  return after;
}

Agreement Traits::widened(Agreement usual) const {
  std::set<std::string> fields = std::exchange(usual.fields, {});
  fields.insert(unit_fields.begin(), unit_fields.end());
  for (const std::string& field : fields) {
    for (const std::string& suffix : suffixes) usual.fields.insert(field + suffix);
  }
  return usual;
}

}  // namespace tdx
