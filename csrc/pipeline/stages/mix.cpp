// Draws from several streams by weight.
#include <algorithm>
#include <cmath>

#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct Share {
  double weight;  // they sum to one
  TransformPtr label;
};

struct ItemOfSource {
  int64_t source = 0;
  Recipe item;

  void fields(auto&& field) {
    field("source", source);
    field("item", item);
  }
};

class MixPlanner final : public Planner {
 public:
  struct State {
    int64_t draws = 0;
    void fields(auto&& field) { field("draws", draws); }
  };

  MixPlanner(const Opening& opening, const std::vector<Share>& shares)
      : Planner(opening), shares_(shares), seed_(run_.seed(stage_)), state_(saved<State>()) {}

  std::optional<Element> next() override {
    for (const auto& [time, source] : race()) {
      std::optional<Element> element = input(source).next();
      if (!element) continue;
      ++state_.draws;
      return labelled(std::move(*element), source);
    }
    return std::nullopt;
  }

  std::optional<int64_t> count() override {
    int64_t total = 0;
    for (size_t source = 0; source < shares_.size(); ++source) {
      const std::optional<int64_t> count = input(source).count();
      if (!count) return std::nullopt;
      total = checked_sum(total, *count);
    }
    return total;
  }

  double period() const override {
    double longest = 0;
    for (size_t source = 0; source < shares_.size(); ++source)
      longest = std::max(longest, input(source).period() / shares_[source].weight);
    return longest;
  }

 private:
  // Each source finishes after an exponential time, at the rate of its weight. Among those that still have items, the
  // first is then picked in proportion to its weight, with no need to remember which have ended.
  std::vector<std::pair<double, int64_t>> race() const {
    Random random(derive(seed_, run_.epoch(), state_.draws));
    std::vector<std::pair<double, int64_t>> times;
    times.reserve(shares_.size());
    for (const Share& share : shares_)
      times.emplace_back(-std::log1p(-random.uniform()) / share.weight, std::ssize(times));
    std::ranges::sort(times);
    return times;
  }

  Element labelled(Element element, int64_t source) const {
    Work& work = element.work();
    work.identity = derive(work.identity, source);  // sources may share a seed
    work.origin.clip = derive(work.origin.clip, source);
    if (!stage_.traits.finite) {
      work.origin = {work.origin.clip};  // an endless mix has no passes
    } else if (work.origin.pass > 0) {
      work.origin.lane = derive(work.origin.lane, source);
    }
    work.then(*shares_[source].label, meter_);
    element.recipe = Saved::of(ItemOfSource{source, std::move(element.recipe)});
    return element;
  }

  Element remake(const Recipe& recipe) const override {
    const auto [source, item] = recipe.as<ItemOfSource>();
    return labelled(input(at_most(source, std::ssize(shares_) - 1)).rebuild(item), source);
  }

  Saved save() override { return state_.draws == 0 ? Saved() : Saved::of(state_); }

  const std::vector<Share>& shares_;
  const uint64_t seed_;
  State state_;
};

std::vector<double> weights_in_order(const Sources& sources, const Weights& given) {
  if (std::holds_alternative<None>(given)) return std::vector(sources.size(), 1.0);
  const auto* in_order = std::get_if<std::vector<double>>(&given);
  const auto* by_name = std::get_if<std::map<std::string, double>>(&given);
  const size_t count = by_name ? by_name->size() : in_order->size();
  if (count != sources.size()) throw ValueError("there are ", sources.size(), " samplers but ", count, " weights");
  if (in_order) return *in_order;
  std::vector<double> weights;
  for (const auto& [name, stage] : sources) {
    if (!by_name->contains(name)) throw ValueError("the sampler '", name, "' has no weight");
    weights.push_back(by_name->at(name));
  }
  return weights;
}

Traits mixed_traits(const Sources& sources, bool has_seed) {
  const auto& [first_name, first] = sources.front();
  Traits traits = first->traits;
  for (const auto& [name, stage] : sources) {
    if (stage->traits.is_distributed() != first->traits.is_distributed()) {
      throw ValueError("only one of '", first_name, "' and '", name,
                       "' is distributed, so every rank would get all of the other; distribute both, or the mix");
    }
    traits = traits.merging(stage->traits);
  }
  if (!traits.finite) traits.epochs = Epochs::differ;
  if (!has_seed) traits.seeding = Seeding::missed;
  if (!has_seed && traits.is_distributed()) traits.ranks = Ranks::own_pace;
  return traits;
}

}  // namespace

StagePtr mix(Call call, Sources sources, Weights given, std::optional<int64_t> seed, Labeller label) {
  if (sources.empty()) throw ValueError("mix() needs at least one sampler");
  const std::vector<double> weights = weights_in_order(sources, given);
  const int64_t count = std::ssize(sources);
  std::vector<StagePtr> inputs;
  std::vector<Share> shares;
  Item named_weights;
  double total = 0;
  for (int64_t index = 0; index < count; ++index) {
    const std::string name = sources[index].first;
    total += weights[index];
    if (!(weights[index] > 0 && std::isfinite(total)))
      throw ValueError("the weight of '", name, "' must be positive and finite, not ", weights[index]);
    inputs.push_back(sources[index].second);
    shares.push_back({weights[index], make_transform(call, [=](Item& item) {
                        label(item, name, index, count);
                        item.set("source", name);
                      })});
    named_weights.set(name, weights[index]);
  }
  for (Share& share : shares) share.weight /= total;
  return make_stage<MixPlanner>({.call = std::move(call).passing(record_of(std::move(named_weights))),
                                 .inputs = std::move(inputs),
                                 .traits = mixed_traits(sources, seed.has_value()),
                                 .fit = {.free_keywords = {"seed"}},
                                 .seed = Seed(seed)},
                                std::move(shares));
}

}  // namespace tdx::stages
