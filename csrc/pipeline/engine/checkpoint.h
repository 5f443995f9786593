// Where a consumer stands in a stream, and which stream that is. torchdataxx/_checkpoints stores and compares these.
#pragma once

#include <algorithm>

#include "pipeline/engine/run.h"
#include "pipeline/engine/saved.h"
#include "pipeline/engine/stage.h"

namespace tdx {

struct Checkpoint {
  int64_t epoch = 0;
  Position position;
  Settings settings;
  bool may_roll_over = true;  // whether it means the next epoch if nothing remains of this one
  int64_t n_moves = 0;        // how often set_epoch or a restore had moved the stream; this is not stored

  bool is_at_epoch_start() const { return std::ranges::all_of(position, &Saved::is_empty); }
};

// For each stage that has a state: its call, a fingerprint of its data, and what may change. It reads every key.
Value describe_stages(const Stage& last);

// As plain values: the epoch, the state and seed of each of those stages, and the placements.
Value store(const Stage& last, const Checkpoint& checkpoint);
// From the epoch, the states and the seeds. The placements stay those of `settings`.
Checkpoint load(const Stage& last, const Item& stored, Settings settings);

}  // namespace tdx
