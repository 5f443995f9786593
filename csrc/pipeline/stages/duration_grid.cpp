#include "pipeline/stages/duration_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tdx::stages {
namespace {

// A class is the number of such clips that fit in a batch, cut to its first five bits. So classes are 3 to 6% apart,
// and begin at whole and round numbers: clips of one length waste none of a round budget.
constexpr int kDroppedBits = 48;
constexpr uint64_t kFirstClass = std::bit_cast<uint64_t>(1.0) >> kDroppedBits;
// For durations that are zero, or tiny beside the budget.
constexpr double kLargestBatch = 65'536;

size_t batch_size_of(size_t duration_class) {
  return static_cast<size_t>(std::bit_cast<double>((duration_class + kFirstClass) << kDroppedBits));
}

}  // namespace

void sort_longest_first(Clips& clips) {
  std::ranges::sort(clips, [](const Clip& a, const Clip& b) {
    return a.duration != b.duration ? a.duration > b.duration : a.arrival < b.arrival;
  });
}

size_t DurationGrid::class_of(double duration) const {
  const double fitting = duration > 0 ? std::min(max_total_ / duration, kLargestBatch) : kLargestBatch;
  const size_t found = (std::bit_cast<uint64_t>(fitting) >> kDroppedBits) - kFirstClass;
  const bool was_rounded_up = static_cast<double>(batch_size_of(found)) * duration > max_total_;
  return was_rounded_up ? found - 1 : found;
}

Clips DurationGrid::add(const Clip& clip) {
  const size_t number = class_of(clip.duration), batch_size = batch_size_of(number);
  if (number >= classes_.size()) classes_.resize(number + 1);
  Clips& clips = classes_[number];
  if (clips.empty()) clips.reserve(std::min<size_t>(batch_size, 256));
  clips.push_back(clip);
  if (clips_repeat_) ids_.insert(clip.id);
  if (clips.size() < batch_size) return {};
  if (clips_repeat_) {
    for (const Clip& leaving : clips) ids_.erase(leaving.id);
  }
  return std::exchange(clips, {});
}

std::vector<Clips> DurationGrid::merge_remainders() {
  std::vector<Clips> batches;
  size_t room = 0;
  for (size_t number = 0; number < classes_.size(); ++number) {  // from the longest clips down
    std::ranges::sort(classes_[number], {}, &Clip::arrival);     // so that the cuts move from epoch to epoch
    for (const Clip& clip : std::exchange(classes_[number], {})) {
      if (room == 0) {
        batches.emplace_back();
        room = batch_size_of(number);
      }
      batches.back().push_back(clip);
      --room;
    }
  }
  ids_.clear();
  return batches;
}

}  // namespace tdx::stages
