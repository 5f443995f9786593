// Batches of similar lengths under a budget. A DurationGrid groups the clips. This file decides when the grid's
// remainders are merged, where the second copy of a clip waits, and in which order the batches leave.
#include <algorithm>
#include <bit>
#include <cmath>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/duration_grid.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

// Long clips fill their batches soonest. So batches wait, and each leaves by the time at which a random one of its
// clips arrived, which has nothing to do with their length. More may wait if they hold only rows, and nothing decoded.
constexpr size_t kWaitingBatches = 48, kWaitingBatchesOfRows = 256, kWaitingRows = 4096, kMostWaitingClips = 100'000;
// A clip of a rare length may wait for a whole pass, and keeps its shard open meanwhile. So where epochs need not have
// equal counts, remainders are merged after this many batches.
constexpr int64_t kBatchesBetweenMerges = 128;

// A held clip's progress is one of these, or else the number of its batch.
constexpr int64_t kInGrid = 0, kCopy = 1, kFirstBatch = 2;

class DurationPlanner final : public BufferingPlanner {
 public:
  struct State {
    int64_t batches_since_merge = 0;
    void fields(auto&& field) { field("batches_since_merge", batches_since_merge); }
  };

  DurationPlanner(const Opening& opening, const Budget& budget, const std::string& key)
      : BufferingPlanner(opening),
        budget_(budget),
        key_(key),
        has_same_items_(stage_.inputs.front()->traits.epochs == Epochs::same_items),
        state_(saved<State>()) {}

 private:
  // The clips of one pass. Passes are kept apart, so that the count doesn't depend on how they interleave.
  struct Lane {
    DurationGrid grid;
    int64_t pass = 0;
    std::map<uint64_t, Clip> copies;  // of clips that were in the grid; they enter it at the next merge
  };

  std::optional<Element> accept(Element& input) override {
    const double duration = duration_of(input);
    const Origin origin = input.work().origin;
    Lane& lane = lane_of(origin);
    if (origin.pass > lane.pass) {
      finish(lane);
      lane.pass = origin.pass;
    }
    if (!has_same_items_ && (lane.copies.contains(origin.clip) || state_.batches_since_merge >= kBatchesBetweenMerges))
      merge(lane);
    place(lane, hold(input, duration));
    return std::nullopt;
  }

  void restore(Element& input, int64_t progress) override {
    if (is_regrouping()) return BufferingPlanner::restore(input, progress);
    const Origin origin = input.work().origin;
    const Clip clip = hold(input, duration_of(input));
    buffer_.set_progress(clip.ticket, progress);
    Lane& lane = lane_of(origin);
    lane.pass = std::max(lane.pass, origin.pass);
    if (progress >= kFirstBatch) {
      restored_batches_[progress].push_back(clip);
    } else if (progress == kInGrid || !lane.copies.try_emplace(clip.id, clip).second) {
      place(lane, clip);
    }
  }

  std::optional<Element> emit() override {
    while (!restored_batches_.empty()) line_up_restored(restored_batches_.extract(restored_batches_.begin()).mapped());
    if (input_has_ended()) {
      for (auto& [number, lane] : std::exchange(lanes_, {})) finish(lane);
    }
    if (waiting_.empty() || !(input_has_ended() || enough_are_waiting())) return std::nullopt;
    const Clips clips = std::move(waiting_.extract(waiting_.begin()).mapped());
    BatchBuilder batch(clips.size());
    for (const Clip& clip : clips) batch.add(buffer_.release(clip.ticket));
    return batch.finish();
  }

  bool enough_are_waiting() const {
    if (buffer_.size() > kMostWaitingClips) return true;
    if (waiting_.size() <= kWaitingBatches) return false;
    return stage_.traits.decoding != Decoding::none || waiting_.size() > kWaitingBatchesOfRows ||
           buffer_.size() > kWaitingRows;
  }

  double duration_of(Element& input) const {
    const double duration = input.work().length(key_);
    if (std::isnan(duration))
      throw ValueError("its '", key_, "' is nan, which is what a corpus gives a file that it cannot read");
    if (duration < 0) throw ValueError("its '", key_, "' is negative");
    if (const double cost = budget_.cost_of(duration); cost > budget_.max_total) {
      throw ValueError("its '", key_, "' of ", duration,
                       budget_.quadratic_duration ? concat(" costs ", cost, " with the quadratic term, which") : "",
                       " exceeds max_total; filter out such items or raise the limit");
    }
    return duration;
  }

  Lane& lane_of(const Origin& origin) {
    if (const auto found = lanes_.find(origin.lane); found != lanes_.end()) return found->second;
    return lanes_.emplace(origin.lane, Lane{DurationGrid(budget_, !has_same_items_)}).first->second;
  }

  Clip hold(Element& input, double duration) {
    const uint64_t id = input.work().origin.clip;
    return {duration, arrivals_++, id, buffer_.hold(std::move(input), kInGrid)};
  }

  void place(Lane& lane, const Clip& clip) {
    if (lane.grid.holds(clip.id) && lane.copies.try_emplace(clip.id, clip).second)
      return buffer_.set_progress(clip.ticket, kCopy);
    Clips completed = lane.grid.add(clip);
    if (completed.empty()) return;
    line_up(std::move(completed));
    ++state_.batches_since_merge;
  }

  void merge(Lane& lane) {
    for (Clips& clips : lane.grid.merge_remainders()) line_up(std::move(clips));
    state_.batches_since_merge = 0;
    for (const auto& [id, copy] : std::exchange(lane.copies, {})) {
      buffer_.set_progress(copy.ticket, kInGrid);
      place(lane, copy);
    }
  }

  void finish(Lane& lane) {
    merge(lane);
    merge(lane);  // what were copies
  }

  // Lengths that a transform computes are in no fingerprint, so they may have grown.
  void line_up_restored(const Clips& clips) {
    const double longest = std::ranges::max(clips, {}, &Clip::duration).duration;
    if (budget_.cost_of(longest) * static_cast<double>(clips.size()) <= budget_.max_total) return line_up(clips);
    DurationGrid grid(budget_, false);
    for (const Clip& clip : clips) {
      if (Clips completed = grid.add(clip); !completed.empty()) line_up(std::move(completed));
    }
    for (Clips& rest : grid.merge_remainders()) line_up(std::move(rest));
  }

  void line_up(Clips clips) {
    sort_longest_first(clips);
    for (const Clip& clip : clips) buffer_.set_progress(clip.ticket, next_batch_);
    ++next_batch_;
    // Not from the clips' identities: ranks must agree even when their source, being in order, has no seed.
    Random random(derive(run_.epoch(), std::bit_cast<uint64_t>(clips.front().duration)));
    const int64_t turn = clips[random.below(std::ssize(clips))].arrival;
    waiting_.emplace(turn, std::move(clips));
  }

  Element remake(const Recipe& recipe) const override { return rebuild_batch(recipe); }
  Saved save() override { return Saved::of(state_); }

  const Budget budget_;
  const std::string& key_;
  const bool has_same_items_;
  State state_;
  std::map<uint64_t, Lane> lanes_;
  std::map<int64_t, Clips> waiting_;  // by turn
  std::map<int64_t, Clips> restored_batches_;
  int64_t arrivals_ = 0, next_batch_ = kFirstBatch;
};

}  // namespace

StagePtr bucket_by_duration(Call call, StagePtr input, double max_total, std::string key,
                            std::optional<double> quadratic_duration, std::optional<int64_t> max_batch_size) {
  require_positive("max_total", max_total);
  if (std::isinf(max_total)) throw ValueError("max_total must be finite");
  if (quadratic_duration) require_positive("quadratic_duration", *quadratic_duration);
  if (quadratic_duration && std::isinf(*quadratic_duration)) throw ValueError("quadratic_duration must be finite");
  if (max_batch_size) require_positive("max_batch_size", *max_batch_size);
  const Traits traits = input->traits.looking().uneven(call).batching();
  const Fit fit{.size_keywords = {"max_total", "quadratic_duration", "max_batch_size"}, .length_field = key};
  return make_stage<DurationPlanner>({call, {input}, traits, fit},
                                     Budget{max_total, quadratic_duration, max_batch_size}, key);
}

}  // namespace tdx::stages
