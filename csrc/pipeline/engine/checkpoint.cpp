#include "pipeline/engine/checkpoint.h"

#include <algorithm>

#include "support/errors.h"

namespace tdx {
namespace {

void require_same_stages(const std::vector<std::string>& saved, const std::vector<std::string>& current) {
  const auto [theirs, ours] = std::ranges::mismatch(saved, current);
  if (theirs == saved.end() && ours == current.end()) return;
  throw ValueError("the state is from a different pipeline: where it has ",
                   theirs == saved.end() ? "no more stages" : *theirs, ", this one has ",
                   ours == current.end() ? "no more stages" : *ours);
}

void require_compatible(const Placement& saved, const Placement& current, bool rank_bound) {
  if (saved.world_size != current.world_size) {
    throw ValueError("the state was saved with a world size of ", saved.world_size, ", but it is now ",
                     current.world_size);
  }
  if (rank_bound && saved.rank != current.rank) {
    throw ValueError("the state of rank ", saved.rank, " cannot restore rank ", current.rank,
                     ", because ranks move at their own pace after this distribute(); save one state for each rank");
  }
}

}  // namespace

Checkpoint Checkpoint::take(const Stage& last, const Settings& settings, int64_t epoch, Trace mark) {
  Checkpoint checkpoint{.epoch = epoch, .mark = std::move(mark)};
  for (const Stage* stage : stages_of(last)) {
    if (std::string signature = stage->signature(); !signature.empty())
      checkpoint.stages.push_back(std::move(signature));
    const Setting& setting = settings.at(stage);
    if (setting.seed) checkpoint.seeds.push_back(*setting.seed);
    if (setting.placement) checkpoint.placements.push_back(*setting.placement);
  }
  return checkpoint;
}

void Checkpoint::apply(const Stage& last, Settings& settings) const {
  const Checkpoint current = take(last, settings, 0, {});
  require_same_stages(stages, current.stages);
  if (seeds.size() != current.seeds.size() || placements.size() != current.placements.size())
    throw_damaged_checkpoint();
  for (size_t index = 0; index < placements.size(); ++index) {
    require_compatible(placements[index], current.placements[index], last.traits().rank_bound);
  }
  auto saved = seeds.begin();
  for (const Stage* stage : stages_of(last)) {
    Setting& setting = settings.at(stage);
    if (!setting.seed) continue;
    if (setting.seed_is_given && *setting.seed != *saved) {
      throw ValueError("the state was saved with seed=", *saved, ", but this pipeline has seed=", *setting.seed);
    }
    setting.seed = *saved++;
  }
}

uint64_t Checkpoint::checksum() const {
  uint64_t hash = derive(mark.hash(), epoch);
  for (const int64_t seed : seeds) hash = derive(hash, seed);
  return hash;
}

}  // namespace tdx
