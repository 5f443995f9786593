// Where a consumer stands in a stream, and which stream that is.
#pragma once

#include "pipeline/engine/stage.h"

namespace tdx {

struct Checkpoint {
  static constexpr int64_t kVersion = 1;

  static Checkpoint take(const Stage& last, const Settings& settings, int64_t epoch, Trace mark);

  // Raises unless it continues this pipeline exactly. Sources without a seed of their own get the saved one.
  void apply(const Stage& last, Settings& settings) const;
  uint64_t checksum() const;

  std::vector<std::string> stages;  // their signatures
  std::vector<int64_t> seeds;
  std::vector<Placement> placements;
  int64_t epoch = 0;
  Trace mark;
};

}  // namespace tdx
