// Drops failed items. Where ranks must keep equal counts, a good batch stands in for one that fails wholly.
#include <algorithm>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMostBatchesSearched = 1000;

struct Survivors {
  Recipe input;
  std::vector<int64_t> dropped;

  void fields(auto&& field) {
    field("input", input);
    field("dropped", dropped);
  }

  std::optional<Element> pick_from(Element element) const {
    if (dropped.empty()) {
      element.recipe = Saved::of(*this);
      return element;
    }
    std::vector<Work> kept;
    for (int64_t index = 0; index < std::ssize(element.works()); ++index) {
      if (!std::ranges::binary_search(dropped, index)) kept.push_back(std::move(element.works()[index]));
    }
    if (kept.empty()) return std::nullopt;
    return Element(std::move(kept), Saved::of(*this));
  }
};

Survivors survivors_of(Element& element) {
  evaluate(element.works());
  Survivors survivors{element.recipe};
  for (int64_t index = 0; index < std::ssize(element.works()); ++index) {
    if (element.works()[index].failure()) survivors.dropped.push_back(index);
  }
  return survivors;
}

std::optional<Element> without_failures(Element element) {
  const Survivors survivors = survivors_of(element);
  return survivors.pick_from(std::move(element));
}

[[noreturn]] void refuse(const PipelineError& failure, const std::string& why) {
  throw PipelineError(failure.place, concat(failure.reason, " (not skipped: ", why, ")"), failure.cause);
}

class SkipErrorsPlanner final : public BufferingPlanner {
 public:
  struct Own {
    int64_t errors = 0;
    Recipe previous;  // after another skip_errors, whose recipes differ between ranks

    void fields(auto&& field) {
      field("errors", errors);
      field("previous", previous);
    }
  };

  struct State {
    Recipe previous;  // the last input, if it may have to stand in
    Own own;

    void fields(auto&& field) {
      field("previous", previous);
      field("own", own);
    }
  };

  SkipErrorsPlanner(const Opening& opening, std::optional<int64_t> max_errors, bool keeps_count)
      : BufferingPlanner(opening),
        max_errors_(max_errors),
        needs_stand_ins_(keeps_count && run_.has_peers()),
        state_(saved<State>()) {
    if (is_regrouping()) last_input() = {};
  }

  std::optional<int64_t> count() override { return needs_stand_ins_ ? input().count() : std::nullopt; }

 private:
  Recipe& last_input() {
    return stage_.inputs.front()->traits.ranks == Ranks::same_pace ? state_.own.previous : state_.previous;
  }

  std::optional<Element> accept(Element& element) override {
    const Recipe previous = std::exchange(last_input(), needs_stand_ins_ ? element.recipe : Recipe());
    const Survivors survivors = survivors_of(element);
    for (const int64_t index : survivors.dropped) count_and_log(*element.works()[index].failure());
    if (survivors.dropped.size() < element.works().size()) return survivors.pick_from(std::move(element));
    if (!needs_stand_ins_) return std::nullopt;
    if (std::optional<Element> batch = stand_in(previous)) return batch;
    refuse(*element.work().failure(),
           "a whole batch failed with no good one to repeat in its place, and ranks need equal counts");
  }

  void count_and_log(const PipelineError& failure) {
    if (max_errors_ && state_.own.errors >= *max_errors_)
      refuse(failure, concat("more than ", *max_errors_, " errors"));
    ++state_.own.errors;
    ++meter_.drops;
    host->warn(concat("Skipped an item: ", failure.what()));
  }

  // The batch before, or else the epoch's first good one. Neither depends on what this rank has seen fail, so the
  // state of any rank gives the same.
  std::optional<Element> stand_in(const Recipe& previous) {
    for (const Recipe& recipe : {previous, first_good_}) {
      if (recipe.is_empty()) continue;
      if (std::optional<Element> batch = without_failures(input().rebuild(recipe))) return batch;
    }
    const PlannerPtr again = detour(*stage_.inputs.front());
    for (int64_t searched = 0; searched < kMostBatchesSearched; ++searched) {
      std::optional<Element> candidate = again->next();
      if (!candidate) break;
      first_good_ = candidate->recipe;
      if (std::optional<Element> batch = without_failures(std::move(*candidate))) return batch;
    }
    first_good_ = {};
    return std::nullopt;
  }

  Element remake(const Recipe& recipe) const override {
    const auto survivors = recipe.as<Survivors>();
    std::optional<Element> element = survivors.pick_from(input().rebuild(survivors.input));
    // Nothing is left of a batch that has shrunk to its failure.
    return element ? std::move(*element) : *Survivors{survivors.input}.pick_from(input().rebuild(survivors.input));
  }

  Saved save() override { return Saved::of(state_); }

  const std::optional<int64_t> max_errors_;
  const bool needs_stand_ins_;
  State state_;
  Recipe first_good_;
};

}  // namespace

StagePtr skip_errors(Call call, StagePtr input, std::optional<int64_t> max_errors) {
  if (max_errors && *max_errors < 0) throw ValueError("max_errors must not be negative, but is ", *max_errors);
  Traits traits = input->traits.looking();
  // Batches only get smaller, so ranks stay in step.
  const bool keeps_count = traits.grouping == Grouping::batch && traits.even;
  if (keeps_count) {
    raise_to(traits.ranks, Ranks::same_pace);
  } else {
    traits = traits.uneven(call);
  }
  // A run that reached the limit can resume with a higher one.
  return make_stage<SkipErrorsPlanner>({call, {input}, traits, {.free_keywords = {"max_errors"}}}, max_errors,
                                       keeps_count);
}

}  // namespace tdx::stages
