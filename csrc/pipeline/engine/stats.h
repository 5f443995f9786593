// A report of where a pipeline's time went.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/engine/run.h"

namespace tdx {

struct StageStats {
  std::string stage;
  int64_t items, drops;
  double seconds;
};

struct Stats {
  Stats(const Stage& last, const Meters& meters, int64_t waited_nanoseconds);

  // The stage that took the most time.
  const std::string& bottleneck() const;
  std::string table() const;

  std::vector<StageStats> stages;
  double waited;
  std::optional<double> padding;
};

}  // namespace tdx
