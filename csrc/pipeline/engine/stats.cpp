#include "pipeline/engine/stats.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "pipeline/engine/stage.h"

namespace tdx {

Stats::Stats(const Stage& last, const Meters& meters, int64_t waited_nanoseconds) : waited(waited_nanoseconds * 1e-9) {
  double stacked = 0, padded = 0;
  std::set<const Stage*> listed;
  for (const Stage* stage : stages_of(last)) {
    if (!listed.insert(stage).second) continue;
    const Meter& meter = meters.at(stage);
    stages.push_back({meter.stage, meter.items, meter.drops, meter.nanoseconds * 1e-9});
    stacked += meter.stacked_bytes;
    padded += meter.padding_bytes;
  }
  if (stacked > 0) padding = padded / stacked;
}

const std::string& Stats::bottleneck() const {
  return std::ranges::max_element(stages, {}, &StageStats::seconds)->stage;
}

std::string Stats::table() const {
  std::ostringstream text;
  const auto row = [&](auto items, auto drops, auto seconds, const std::string& stage) {
    text << std::setw(10) << items << std::setw(8) << drops << std::setw(10) << seconds << "  " << stage << "\n";
  };
  text << std::fixed << std::setprecision(3);
  row("items", "drops", "seconds", "stage");
  for (const StageStats& stage : stages) row(stage.items, stage.drops, stage.seconds, stage.stage);
  text << "The consumer waited " << waited << " s.\n" << std::setprecision(1);
  if (padding) text << "Padding: " << 100 * *padding << "% of stacked tensors.\n";
  text << "Bottleneck: " << bottleneck();
  return text.str();
}

}  // namespace tdx
