// Sorts clips into fixed classes of duration, each with a fixed size of batch. How many batches that makes depends on
// the clips alone, and not on their order.
#pragma once

#include <unordered_set>
#include <vector>

#include "pipeline/engine/buffer.h"

namespace tdx::stages {

struct Clip {
  double duration;
  int64_t arrival;
  uint64_t id;  // the same for all its copies
  Buffer::Ticket ticket;
};

using Clips = std::vector<Clip>;

void sort_longest_first(Clips& clips);

// What a batch may hold: its size times the cost of its longest clip is at most `max_total`.
struct Budget {
  double max_total;
  std::optional<double> quadratic_duration;
  std::optional<int64_t> max_batch_size;

  double cost_of(double duration) const {
    return quadratic_duration ? duration + duration * duration / *quadratic_duration : duration;
  }
};

class DurationGrid {
 public:
  // It keeps track of the clips' ids only if they may repeat.
  DurationGrid(const Budget& budget, bool clips_repeat) : budget_(budget), clips_repeat_(clips_repeat) {}

  // Returns the batch that the clip completes, or an empty one. Its cost is from 0 to `max_total`.
  Clips add(const Clip& clip);
  bool holds(uint64_t id) const { return clips_repeat_ && ids_.contains(id); }
  // Empties the grid into as few batches as will hold what is left in all classes.
  std::vector<Clips> merge_remainders();

 private:
  size_t class_of(double duration) const;
  size_t batch_size_of(size_t duration_class) const;

  Budget budget_;
  bool clips_repeat_;
  std::vector<Clips> classes_;
  std::unordered_set<uint64_t> ids_;
};

}  // namespace tdx::stages
