// Each rank plans the whole stream, a round of world_size elements at a time, and keeps one element of each round. The
// others' work is never done. Recipes and marks describe whole rounds, so one rank's are valid on all.
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

void require_valid(Placement placement) {
  require_positive("world_size", placement.world_size);
  if (placement.rank < 0 || placement.rank >= placement.world_size) {
    throw ValueError("rank must be from 0 to ", placement.world_size - 1, ", not ", placement.rank);
  }
}

class Distribute final : public Stage {
 public:
  Distribute(const Call& call, StagePtr upstream, std::optional<Placement> placement, bool even)
      : Stage(call.describe(), {std::move(upstream)}), placement_(placement), even_(even) {
    if (traits_.unrepeatable) {
      throw ValueError(
          "distribute() needs every rank to see the same stream; pass the same seed= to the source on each");
    }
    if (traits_.distributed && !placement)
      throw ValueError("the stream is already distributed, and a second distribute() would lose items");
    traits_.distributed = true;
    traits_.even = even;
    traits_.rank_bound |= !even;
  }

  // A mark is [the upstream's, the first round, whose elements fill up the last].
  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return make_planner(
        [this, &run, input = upstream().open(run, pool, mark[0]), first = mark[1]]() mutable -> std::optional<Element> {
          const auto [rank, world_size] = *run.setting(*this).placement;
          std::optional<Element> mine;
          std::vector<Trace> round;
          Element last;
          while (std::ssize(round) < world_size) {
            check_interrupt();
            std::optional<Element> element = input->next();
            if (!element) break;
            last = {.mark = element->mark, .pass = element->pass, .period = element->period};
            round.push_back(element->recipe);
            if (std::ssize(round) == rank + 1) mine = std::move(element);
          }
          if (round.empty() || (!mine && !even_)) return std::nullopt;
          if (first.is_empty() && even_ && traits_.finite) first = Trace(round);
          for (size_t index = 0; even_ && std::ssize(round) < world_size; ++index)
            round.push_back(first[index % first.list().size()]);
          if (!mine) mine = upstream().rebuild(run, round[rank]);
          mine->recipe = Trace(std::move(round));
          mine->mark = Trace::of(last.mark, first);
          mine->pass = last.pass;
          mine->period = last.period / world_size + 1;
          ++run.meter(*this).items;
          return mine;
        });
  }

  std::optional<int64_t> length(Run& run) const override {
    const std::optional<int64_t> total = upstream().length(run);
    if (!total) return std::nullopt;
    const auto [rank, world_size] = *run.setting(*this).placement;
    return *total / world_size + (*total % world_size > (even_ ? 0 : rank));
  }

  Setting setting() const override { return {.placement = placement_ ? *placement_ : host->placement()}; }
  std::string signature() const override { return Call("distribute").with("even", even_, true).describe(); }

 private:
  Element follow(Run& run, const Trace& recipe) const override {
    Element element = upstream().rebuild(run, recipe[run.setting(*this).placement->rank]);
    element.recipe = recipe;
    return element;
  }

  std::optional<Placement> placement_;
  bool even_;
};

}  // namespace

StagePtr distribute(StagePtr upstream, std::optional<int64_t> rank, std::optional<int64_t> world_size, bool even) {
  if (rank.has_value() != world_size.has_value()) throw ValueError("pass both rank and world_size, or neither");
  const std::optional<Placement> placement = rank ? std::optional(Placement{*rank, *world_size}) : std::nullopt;
  if (placement) require_valid(*placement);
  const Call call =
      Call("distribute").with("rank", rank, {}).with("world_size", world_size, {}).with("even", even, true);
  return std::make_shared<Distribute>(call, std::move(upstream), placement, even);
}

}  // namespace tdx::stages
