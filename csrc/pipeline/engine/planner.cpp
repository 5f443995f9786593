#include "pipeline/engine/planner.h"

#include <algorithm>

#include "support/interrupt.h"

namespace tdx {
namespace {

std::vector<int64_t> source_seeds(const Stage& last, const Run& run) {
  std::vector<int64_t> seeds;
  for (const Stage* stage : stages_of(last)) {
    if (stage->inputs.empty()) seeds.push_back(run.seed(*stage));
  }
  return seeds;
}

}  // namespace

Planner::Planner(const Opening& opening)
    : opening_(opening), stage_(*opening.stage), run_(opening.run), meter_(run_.meter(stage_)) {
  size_t first_state = opening.first_state;
  std::vector<int64_t> earlier_seeds;
  for (const StagePtr& input : stage_.inputs) {
    Opening upstream = opening;
    upstream.stage = input.get();
    upstream.first_state = std::exchange(first_state, first_state + input->n_states);
    if (stage_.inputs.size() > 1) {
      const std::vector<int64_t> seeds = source_seeds(*input, run_);
      if (std::ranges::find_first_of(seeds, earlier_seeds) != seeds.end())
        upstream.branch_salt = derive(opening.branch_salt, earlier_seeds.size());
      earlier_seeds.insert(earlier_seeds.end(), seeds.begin(), seeds.end());
    }
    inputs_.push_back(input->open(upstream));
  }
}

int64_t Planner::skip(int64_t count) {
  int64_t skipped = 0;
  for (; skipped < count && next(); ++skipped) check_interrupt();
  return skipped;
}

void Planner::record(Position& position) {
  for (const PlannerPtr& input : inputs_) input->record(position);
  if (!stage_.fit.is_ignored) position.push_back(save());
}

Position Planner::position() {
  Position position;
  position.reserve(stage_.n_states);
  record(position);
  return position;
}

Element Planner::rebuild(const Recipe& recipe) const {
  const std::string* message = recipe.text();
  if (!message) return remake(recipe);
  return {Work(PipelineError({"an item from before the checkpoint"}, *message)), recipe};
}

bool Planner::starts_the_epoch() const {
  Position start;
  record_start(start);
  return std::ranges::all_of(start, &Saved::is_empty);
}

void Planner::record_start(Position& position) const {
  const auto start = std::span(*opening_.position).subspan(opening_.first_state, stage_.n_states);
  position.insert(position.end(), start.begin(), start.end());
}

Element Planner::rebuild_batch(const Recipe& recipe) const {
  const auto items = recipe.as<std::vector<Recipe>>();
  if (items.empty()) throw_damaged_checkpoint();
  BatchBuilder batch(items.size());
  for (const Recipe& item : items) batch.add(input().rebuild(item));
  return batch.finish();
}

PlannerPtr Planner::detour(const Stage& stage, Position position) const {
  if (position.empty()) position.resize(stage.n_states);
  if (position.size() != stage.n_states) throw_damaged_checkpoint();
  return stage.open({.run = run_,
                     .stage = &stage,
                     .position = std::make_shared<const Position>(std::move(position)),
                     .uses_threads = false,
                     .branch_salt = opening_.branch_salt});
}

std::optional<int64_t> Planner::count_by_planning() {
  if (stage_.traits.decoding == Decoding::to_plan) return std::nullopt;
  return skip(INT64_MAX);
}

std::optional<Element> ElementwisePlanner::next() {
  std::optional<Element> element = input().next();
  if (element) extend(*element);
  return element;
}

Element ElementwisePlanner::remake(const Recipe& recipe) const {
  Element element = input().rebuild(recipe);
  extend(element);
  return element;
}

}  // namespace tdx
