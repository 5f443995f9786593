#include "pipeline/engine/inspector.h"

#include "support/errors.h"

namespace tdx {
namespace {

// A stage is taken to be starving after it has passed over this many passes and items in a row. Even when sampling
// with replacement, a single good item goes unseen that long only once in 500 million times.
constexpr int64_t kPatientPasses = 20, kPatientItems = 10'000;

}  // namespace

InspectingStage::InspectingStage(std::string description, StagePtr upstream)
    : Stage(std::move(description), {std::move(upstream)}) {
  traits_.costly = false;
  traits_.planning_decodes |= traits_.transformed;
}

Inspector::Inspector(const Stage& stage, Run& run, Pool* pool, const Trace& mark)
    : Inspector(stage, run, mark, Window(stage.upstream().open(run, pool, mark[0]), pool, stage.upstream().traits())) {}

Inspector::Inspector(const Stage& stage, Run& run, const Trace& mark, Window window)
    : stage_(stage),
      run_(run),
      meter_(run.meter(stage)),
      window_(std::move(window)),
      last_input_{.mark = mark[0], .pass = mark[2].number(), .period = mark[3].number()},
      has_yielded_(!mark.is_empty()) {}

std::optional<Element> Inspector::next() {
  while (true) {
    if (!outbox_.empty()) {
      Element output = std::move(outbox_.front());
      outbox_.pop_front();
      return stamped(std::move(output));
    }
    if (std::optional<Element> output = emit()) return stamped(std::move(*output));
    if (ended_) break;
    std::optional<Element> input = window_.next();
    if (!input) {
      ended_ = true;
      continue;
    }
    ++inputs_;
    last_input_ = {.mark = std::move(input->mark), .pass = input->pass, .period = input->period};
    longest_period_ = std::max(longest_period_, input->period);
    try {
      accept(*input);
    } catch (const std::exception&) {
      push(Element::failed(input->work().blame(meter_)));
    }
    if (!stage_.traits().finite && (passed_over_ - kPatientItems) / kPatientPasses > longest_period_) {
      starve(concat("the last ", passed_over_));
    }
  }
  // One rank's share of a small set may well hold nothing of use.
  if (!has_yielded_ && !(stage_.traits().distributed && run_.has_peers())) starve(concat("all ", inputs_));
  return std::nullopt;
}

Element Inspector::stamped(Element output) {
  output.mark = Trace::of(last_input_.mark, save(), last_input_.pass, last_input_.period);
  output.pass = last_input_.pass;
  output.period = std::min<__int128_t>(__int128_t{last_input_.period} * fan_out(), kLongestPeriod);
  has_yielded_ = true;
  passed_over_ = 0;
  ++meter_.items;
  return output;
}

void Inspector::drop() {
  pass_over();
  ++meter_.drops;
}

void Inspector::replay(std::span<const Trace> recipes, const std::function<void(Element&, size_t)>& restore) {
  std::vector<Element> inputs;
  for (const Trace& recipe : recipes) inputs.push_back(stage_.upstream().rebuild(run_, recipe));
  window_.evaluate_all(inputs);
  for (size_t index = 0; index < inputs.size(); ++index) {
    try {
      restore(inputs[index], index);
    } catch (const std::exception&) {
      push(Element::failed(inputs[index].work().blame(meter_)));
    }
  }
}

void Inspector::starve(const std::string& inputs) const {
  throw PipelineError({meter_.stage}, concat("it has yielded nothing from ", inputs, " of its inputs"));
}

Element gather(std::vector<Element> elements) {
  Element batch{.mark = elements.back().mark, .pass = elements.front().pass, .period = elements.back().period};
  std::vector<Trace> recipes;
  recipes.reserve(elements.size());
  batch.works.reserve(elements.size());
  for (Element& element : elements) {
    batch.works.push_back(std::move(element.work()));
    recipes.push_back(std::move(element.recipe));
  }
  batch.recipe = Trace(std::move(recipes));
  return batch;
}

Element regather(const Stage& upstream, Run& run, const Trace& recipe) {
  std::vector<Element> elements;
  for (const Trace& part : recipe.list()) elements.push_back(upstream.rebuild(run, part));
  if (elements.empty()) throw_damaged_checkpoint();
  return gather(std::move(elements));
}

}  // namespace tdx
