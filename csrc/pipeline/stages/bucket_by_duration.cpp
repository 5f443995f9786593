// Batches of similar lengths under a budget. Items are gathered into a pile worth many batches, which is sorted, cut
// and shuffled, so the boundaries follow the data with no pass over it beforehand.
#include <algorithm>
#include <bit>
#include <cmath>

#include "pipeline/engine/inspector.h"
#include "pipeline/engine/ledger.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

// Neighbours in a pile of this many batches differ little in length, and the jitter mixes them afresh in each epoch.
// Together they keep padding under 5% on lengths like LJSpeech's.
constexpr double kBatchesPerPile = 50, kJitter = 0.015;
// Bounds the pile where durations are zero, or tiny beside the budget.
constexpr size_t kMostItemsPerPile = 100'000;

struct Clip {
  double duration, rank;
  Element element;
};

// How many clips from `first` on fit in one batch.
template <class Iterator>
size_t fitting(Iterator first, Iterator last, double max_total) {
  size_t count = 0;
  for (double longest = 0; first != last; ++first, ++count) {
    longest = std::max(longest, first->duration);
    if (longest * static_cast<double>(count + 1) > max_total) break;
  }
  return count;
}

// Cuts full batches from either end at random. That gives the fewest batches, and moves the cuts from pile to pile.
std::vector<std::span<Clip>> cut(std::span<Clip> clips, double max_total, Random& random) {
  std::vector<std::span<Clip>> batches;
  const double share_from_front = random.uniform();
  while (!clips.empty()) {
    const bool from_front = random.uniform() < share_from_front;
    const size_t size =
        from_front ? fitting(clips.begin(), clips.end(), max_total) : fitting(clips.rbegin(), clips.rend(), max_total);
    batches.push_back(from_front ? clips.first(size) : clips.last(size));
    clips = from_front ? clips.subspan(size) : clips.first(clips.size() - size);
  }
  return batches;
}

// It saves [the pile's items, the batches that are ready, the pile's pass, the number of piles so far, the longest
// period].
class Piles final : public Inspector {
 public:
  Piles(const Stage& stage, double max_total, std::string key, Run& run, Pool* pool, const Trace& mark)
      : Inspector(stage, run, pool, mark),
        max_total_(max_total),
        key_(std::move(key)),
        pass_(mark[1][2].number()),
        piles_(mark[1][3].number()),
        period_(mark[1][4].number()) {
    replay(Ledger::entries(mark[1][0]), [&](Element& input, size_t) { add(input, duration_of(input)); });
    for (const Trace& recipe : Ledger::entries(mark[1][1]))
      ready_.emplace_back(ready_ledger_.add(recipe), stage.rebuild(run, recipe));
  }

 private:
  double duration_of(Element& input) const {
    const double duration = input.work().item().length(key_);
    if (std::isnan(duration))
      throw ValueError("its '", key_, "' is nan, which is what a corpus gives a file that it cannot read");
    if (duration < 0) throw ValueError("its '", key_, "' is negative");
    if (duration > max_total_)
      throw ValueError("its '", key_, "' of ", duration,
                       " exceeds max_total; filter out such items or raise the limit");
    return duration;
  }

  void accept(Element& input) override {
    const double duration = duration_of(input);
    // A pile holds one pass at most. Otherwise an item would meet its own copy, which has the very same length.
    period_ = std::max(period_, input.period);
    if (input.pass != pass_ || std::ssize(pile_) >= period_) deal();
    pass_ = input.pass;
    add(input, duration);
    if (total_ >= kBatchesPerPile * max_total_ || pile_.size() >= kMostItemsPerPile) deal();
  }

  void add(Element& input, double duration) {
    total_ += duration;
    pile_ledger_.add(input.recipe);
    pile_.push_back({duration, 0, std::move(input)});
  }

  void deal() {
    if (pile_.empty()) return;
    // The order of arrival is the seed, so that ranks agree even when their source, being in order, has none.
    uint64_t seed = derive(run_.epoch(), piles_++);
    for (const Clip& clip : pile_) seed = derive(seed, std::bit_cast<uint64_t>(clip.duration));
    Random random(seed);
    for (Clip& clip : pile_) clip.rank = clip.duration * random.uniform(1 - kJitter, 1 + kJitter);
    std::ranges::stable_sort(pile_, {}, &Clip::rank);
    const std::vector<std::span<Clip>> batches = cut(pile_, max_total_, random);
    for (int64_t index = 0; index < std::ssize(batches); ++index) {
      const std::span<Clip> clips = batches[permuted(index, std::ssize(batches), seed)];
      std::ranges::stable_sort(clips, std::greater(), &Clip::duration);
      std::vector<Element> elements;
      for (Clip& clip : clips) elements.push_back(std::move(clip.element));
      Element batch = gather(std::move(elements));
      const Ledger::Slot slot = ready_ledger_.add(batch.recipe);
      ready_.emplace_back(slot, std::move(batch));
    }
    pile_.clear();
    pile_ledger_ = {};
    total_ = 0;
  }

  std::optional<Element> emit() override {
    if (ended() && ready_.empty()) deal();
    if (ready_.empty()) return std::nullopt;
    auto [slot, batch] = std::move(ready_.front());
    ready_.pop_front();
    ready_ledger_.remove(slot);
    return std::move(batch);
  }

  Trace save() override { return Trace::of(pile_ledger_.snapshot(), ready_ledger_.snapshot(), pass_, piles_, period_); }

  const double max_total_;
  const std::string key_;
  std::vector<Clip> pile_;
  std::deque<std::pair<Ledger::Slot, Element>> ready_;
  Ledger pile_ledger_, ready_ledger_;
  double total_ = 0;
  int64_t pass_, piles_, period_;
};

class BucketByDuration final : public InspectingStage {
 public:
  BucketByDuration(StagePtr upstream, double max_total, std::string key)
      : InspectingStage(Call("bucket_by_duration").with("max_total", max_total).with("key", key, "duration").describe(),
                        std::move(upstream)),
        max_total_(max_total),
        key_(std::move(key)) {
    declare_uneven();
    traits_.batched = traits_.bulky = true;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Piles>(*this, max_total_, key_, run, pool, mark);
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override { return regather(upstream(), run, recipe); }

  double max_total_;
  std::string key_;
};

}  // namespace

StagePtr bucket_by_duration(StagePtr upstream, double max_total, std::string key) {
  require_positive("max_total", max_total);
  return std::make_shared<BucketByDuration>(std::move(upstream), max_total, std::move(key));
}

}  // namespace tdx::stages
