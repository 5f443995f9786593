// Draws from several streams by weight. A recipe is [a source's index, its recipe]; a mark is [position, their marks].
#include <algorithm>
#include <cmath>

#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

using Sources = std::vector<std::pair<std::string, StagePtr>>;

// Interleaving keeps the ids of `count` sources apart without knowing how many speakers each has.
Value distinct_speaker(const Value& speaker, const std::string& source, int64_t index, int64_t count) {
  const auto interleaved = [&](int64_t id) { return checked_sum(checked_product(id, count), index); };
  if (const auto* id = std::get_if<int64_t>(&speaker)) return interleaved(*id);
  if (const auto* name = std::get_if<std::string>(&speaker)) return concat(source, "/", *name);
  if (const auto* stacked = std::get_if<LazyTensor>(&speaker); stacked && stacked->dtype() == DType::int64) {
    const Tensor ids = stacked->value().clone();
    for (int64_t& id : std::span(ids.data<int64_t>(), ids.numel())) id = interleaved(id);
    return ids;
  }
  const auto* object = std::get_if<ObjectPtr>(&speaker);
  const auto* list = object ? dynamic_cast<const List*>(object->get()) : nullptr;
  if (!list) return speaker;
  std::vector<Value> names;
  for (const Value& name : list->values) names.push_back(distinct_speaker(name, source, index, count));
  return std::make_shared<List>(std::move(names));
}

TransformPtr source_label(const std::string& source, int64_t index, int64_t count) {
  return make_transform(Call("mix"), [=](Item& item) {
    for (const char* field : {"speaker", "speaker_id"}) {
      if (Value* speaker = item.find(field)) *speaker = distinct_speaker(*speaker, source, index, count);
    }
    item.set("source", source);
  });
}

class Mix final : public Stage {
 public:
  Mix(const Call& call, std::vector<StagePtr> upstreams, std::vector<TransformPtr> labels, std::vector<double> weights,
      Seed seed)
      : Stage(Call(call).with("seed", seed, {}).describe(), std::move(upstreams)),
        signature_(call.describe()),
        labels_(std::move(labels)),
        weights_(std::move(weights)),
        seed_(seed ? *seed : fresh_seed()),
        seed_is_given_(seed) {
    traits_.unrepeatable |= !seed;
    traits_.rank_bound |= traits_.distributed && !seed;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    std::vector<PlannerPtr> inputs;
    std::vector<Trace> marks;
    for (size_t index = 0; index < weights_.size(); ++index) {
      marks.push_back(mark[1][index]);
      inputs.push_back(upstreams()[index]->open(run, pool, marks.back()));
    }
    return make_planner([this, &run, inputs = std::move(inputs), marks = std::move(marks),
                         position = mark[0].number()]() mutable -> std::optional<Element> {
      for (const auto& [time, index] : race(derive(*run.setting(*this).seed, run.epoch(), position))) {
        std::optional<Element> element = inputs[index]->next();
        if (!element) continue;
        marks[index] = std::move(element->mark);
        element->mark = Trace::of(++position, Trace(marks));
        element->pass = 0;
        element->period = static_cast<int64_t>(std::min<double>(element->period / weights_[index], kLongestPeriod)) + 1;
        label(run, *element, index);
        return element;
      }
      return std::nullopt;
    });
  }

  std::optional<int64_t> length(Run& run) const override {
    int64_t total = 0;
    for (const StagePtr& source : upstreams()) {
      const std::optional<int64_t> length = source->length(run);
      if (!length) return std::nullopt;
      total += *length;
    }
    return total;
  }

  Setting setting() const override { return {.seed = seed_, .seed_is_given = seed_is_given_}; }
  std::string signature() const override { return signature_; }

 private:
  // Each source finishes after an exponential time, at the rate of its weight. Among those that still have items, the
  // first is then picked in proportion to its weight, with no need to remember which have ended.
  std::vector<std::pair<double, int64_t>> race(uint64_t seed) const {
    Random random(seed);
    std::vector<std::pair<double, int64_t>> times;
    for (const double weight : weights_) times.emplace_back(-std::log1p(-random.uniform()) / weight, std::ssize(times));
    std::ranges::sort(times);
    return times;
  }

  void label(Run& run, Element& element, int64_t index) const {
    element.recipe = Trace::of(index, std::move(element.recipe));
    element.work().set_identity(derive(element.work().identity(), index));  // sources may share a seed
    element.work().then(*labels_[index], run.meter(*this));
  }

  Element follow(Run& run, const Trace& recipe) const override {
    const int64_t index = recipe[0].number(std::ssize(weights_) - 1);
    Element element = upstreams()[index]->rebuild(run, recipe[1]);
    label(run, element, index);
    return element;
  }

  std::string signature_;
  std::vector<TransformPtr> labels_;
  std::vector<double> weights_;  // they sum to one
  int64_t seed_;
  bool seed_is_given_;
};

std::vector<double> weights_in_order(const Sources& sources, const Weights& given) {
  if (std::holds_alternative<None>(given)) return std::vector(sources.size(), 1.0);
  const auto* by_name = std::get_if<1>(&given);
  const size_t count = by_name ? by_name->size() : std::get<0>(given).size();
  if (count != sources.size()) throw ValueError("there are ", sources.size(), " samplers but ", count, " weights");
  if (!by_name) return std::get<0>(given);
  std::vector<double> weights;
  for (const auto& [name, stage] : sources) {
    if (!by_name->contains(name)) throw ValueError("the sampler '", name, "' has no weight");
    weights.push_back(by_name->at(name));
  }
  return weights;
}

}  // namespace

StagePtr mix(Sources sources, Weights given, Seed seed) {
  if (sources.empty()) throw ValueError("mix() needs at least one sampler");
  std::vector<double> weights = weights_in_order(sources, given);
  std::vector<StagePtr> upstreams;
  std::vector<TransformPtr> labels;
  Item named_weights;
  double total = 0;
  for (const auto& [name, stage] : sources) {
    const int64_t index = std::ssize(upstreams);
    total += weights[index];
    if (!(weights[index] > 0 && std::isfinite(total)))
      throw ValueError("the weight of '", name, "' must be positive and finite, not ", weights[index]);
    if (stage->traits().distributed != sources.front().second->traits().distributed) {
      throw ValueError("only one of '", sources.front().first, "' and '", name,
                       "' is distributed, so every rank would get all of the other; distribute both, or the mix");
    }
    upstreams.push_back(stage);
    labels.push_back(source_label(name, index, std::ssize(sources)));
    named_weights.set(name, weights[index]);
  }
  for (double& weight : weights) weight /= total;
  const Call call = Call("mix").with("weights", std::make_shared<Record>(std::move(named_weights)));
  return std::make_shared<Mix>(call, std::move(upstreams), std::move(labels), std::move(weights), seed);
}

}  // namespace tdx::stages
