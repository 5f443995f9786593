// Each rank plans the whole stream, a round of world_size elements at a time, and keeps one element of each round. The
// others' work is never done.
#include <algorithm>

#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

// Where ranks keep one pace, this is an element's recipe, so that one rank's state serves all.
struct Round {
  Position start;
  std::vector<Recipe> members;  // checkpoints of version 1 list these instead
  Recipe kept;                  // by this rank, which therefore isn't saved

  void fields(auto&& field) {
    field("start", start);
    field("members", members);
  }
};

// When ranks at different places are restored with another world size, the stream goes on from the slowest. This
// passes over what the others had already taken.
struct Lead {
  std::vector<int64_t> rounds;  // by which each of the old ranks was ahead
  int64_t seen = 0;             // elements since then

  void fields(auto&& field) {
    field("rounds", rounds);
    field("seen", seen);
  }
  bool is_used_up() const {
    return seen % std::ssize(rounds) == 0 && seen / std::ssize(rounds) >= std::ranges::max(rounds);
  }
  bool took_next() {
    const auto [round, rank] = std::div(seen++, std::ssize(rounds));
    return round < rounds[rank];
  }
};

class DistributePlanner final : public Planner {
 public:
  struct State {
    std::optional<int64_t> rounds = 0;  // by which ranks compare their places; version 1 didn't count them
    std::vector<Lead> leads;            // one for each change of world size that still matters

    void fields(auto&& field) {
      field("rounds", rounds);
      field("leads", leads);
    }
  };

  DistributePlanner(const Opening& opening, bool even)
      : Planner(opening), even_(even), placement_(run_.placement(stage_)), state_(saved<State>()) {
    for (const Lead& lead : state_.leads) {
      if (lead.rounds.empty()) throw_damaged_checkpoint();
    }
  }

  std::optional<Element> next() override {
    const auto [rank, world_size] = placement_;
    Position start = keeps_pace() ? position() : Position();
    const int64_t before = pass_over(rank);
    std::optional<Element> kept = before == rank ? take() : std::nullopt;
    if (kept) {
      pass_over(world_size - rank - 1);
    } else if (before > 0 && even_) {
      kept = filler(rank - before);
    }
    if (state_.rounds && (kept || before > 0)) ++*state_.rounds;
    if (!kept) return std::nullopt;
    if (keeps_pace()) kept->recipe = Saved::of(Round{.start = std::move(start), .kept = kept->recipe});
    ++meter_.items;
    return kept;
  }

  std::optional<int64_t> count() override {
    const std::optional<int64_t> total = input().count();
    if (!total) return std::nullopt;
    const auto [rounds, rest] = std::div(*total, placement_.world_size);
    const bool joins_last_round = even_ ? rest > 0 : placement_.rank < rest;
    return rounds + (joins_last_round ? 1 : 0);
  }

  double period() const override { return input().period() / static_cast<double>(placement_.world_size); }

 private:
  bool keeps_pace() const { return run_.last().traits.ranks != Ranks::own_pace; }

  std::optional<Element> take() {
    while (true) {
      check_interrupt();
      std::optional<Element> element = input().next();
      if (!element || state_.leads.empty()) return element;
      const bool was_taken = std::ranges::any_of(state_.leads, &Lead::took_next);
      std::erase_if(state_.leads, std::mem_fn(&Lead::is_used_up));
      if (!was_taken) return element;
    }
  }

  int64_t pass_over(int64_t count) {
    int64_t passed = 0;
    for (; passed < count && !state_.leads.empty(); ++passed) {
      if (!take()) return passed;
    }
    return passed + input().skip(count - passed);
  }

  // The epoch's first elements fill up its last round, over and over if they are few.
  std::optional<Element> filler(int64_t index) const {
    const PlannerPtr again = detour(*stage_.inputs.front());
    const int64_t skipped = again->skip(index);
    std::optional<Element> element = again->next();
    return element || skipped == 0 ? std::move(element) : filler(index % skipped);
  }

  Element remake(const Recipe& recipe) const override {
    if (!keeps_pace()) return input().rebuild(recipe);
    Round round = recipe.as<Round>();
    if (!round.members.empty()) round.kept = round.members[placement_.rank % round.members.size()];
    std::optional<Element> element =
        round.kept.is_empty() ? detour(stage_, round.start)->next() : input().rebuild(round.kept);
    if (!element) throw_damaged_checkpoint();
    element->recipe = recipe;
    return std::move(*element);
  }

  Saved save() override { return state_.rounds == 0 && state_.leads.empty() ? Saved() : Saved::of(state_); }

  const bool even_;
  const Placement placement_;
  State state_;
};

void require_valid(Placement placement) {
  require_positive("world_size", placement.world_size);
  if (placement.rank < 0 || placement.rank >= placement.world_size) {
    throw ValueError("rank must be from 0 to ", placement.world_size - 1, ", not ", placement.rank);
  }
}

}  // namespace

StagePtr distribute(Call call, StagePtr input, std::optional<int64_t> rank, std::optional<int64_t> world_size,
                    bool even) {
  if (rank.has_value() != world_size.has_value()) throw ValueError("pass both rank and world_size, or neither");
  if (rank) require_valid({*rank, *world_size});
  Traits traits = input->traits;
  if (traits.seeding == Seeding::missed)
    throw ValueError("distribute() needs every rank to see the same stream; pass the same seed= to the source on each");
  if (traits.is_distributed() && !rank)
    throw ValueError("the stream is already distributed, and a second distribute() would lose items");
  traits.even = even;
  raise_to(traits.ranks, even ? Ranks::same_state : Ranks::own_pace);
  raise_to(traits.epochs, Epochs::same_count);
  const auto placement = [=] { return rank ? Placement{*rank, *world_size} : host->placement(); };
  return make_stage<DistributePlanner>({.call = call,
                                        .inputs = {input},
                                        .traits = traits,
                                        .fit = {.free_keywords = {"rank", "world_size"}},
                                        .placement = placement},
                                       even);
}

}  // namespace tdx::stages
