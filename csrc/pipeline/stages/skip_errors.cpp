// Drops failed items. A recipe is [the upstream's, the indices dropped from it].
#include <algorithm>

#include "pipeline/engine/inspector.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class SkipErrors final : public InspectingStage {
 public:
  SkipErrors(StagePtr upstream, std::optional<int64_t> max_errors)
      : InspectingStage(Call("skip_errors").with("max_errors", max_errors).describe(), std::move(upstream)),
        max_errors_(max_errors) {
    // Batches only get smaller, so ranks stay in step, provided that the batch before stands in for an empty one.
    keeps_count_ = traits_.batched && traits_.even;
    if (!keeps_count_) declare_uneven();
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Skipper>(*this, run, pool, mark);
  }
  std::optional<int64_t> length(Run& run) const override {
    return keeps_count_ && run.has_peers() ? upstream().length(run) : std::nullopt;
  }
  // Without the limit, so that a run which reached it can resume with a higher one.
  std::string signature() const override { return "skip_errors()"; }

 private:
  class Skipper final : public Inspector {
   public:
    Skipper(const SkipErrors& stage, Run& run, Pool* pool, const Trace& mark)
        : Inspector(stage, run, pool, mark), policy_(stage), errors_(mark[1][0].number()), previous_(mark[1][1]) {}

   private:
    void accept(Element& input) override {
      const Trace previous = std::exchange(previous_, policy_.keeps_count_ ? input.recipe : Trace());
      for (const Work& work : input.works) {
        if (work.failure()) skip(work);
      }
      if (push_survivors(input)) return;
      if (!policy_.keeps_count_ || !run_.has_peers()) return pass_over();
      Element again = previous.is_empty() ? Element() : stage_.upstream().rebuild(run_, previous);
      evaluate(again.works);
      if (!push_survivors(again))
        refuse(input.work(), "a whole batch failed with none to repeat in its place, and ranks need equal counts");
    }

    bool push_survivors(Element& input) {
      std::vector<Trace> dropped;
      for (int64_t index = 0; index < std::ssize(input.works); ++index) {
        if (input.works[index].failure()) dropped.emplace_back(index);
      }
      if (dropped.size() == input.works.size()) return false;
      std::erase_if(input.works, [](const Work& work) { return work.failure(); });
      input.recipe = Trace::of(std::move(input.recipe), dropped.empty() ? Trace() : Trace(std::move(dropped)));
      push(std::move(input));
      return true;
    }

    void skip(const Work& work) {
      if (policy_.max_errors_ && errors_ >= *policy_.max_errors_)
        refuse(work, concat("more than ", *policy_.max_errors_, " errors"));
      ++errors_;
      ++meter_.drops;
      host->warn(concat("Skipped an item: ", work.failure()->what()));
    }

    [[noreturn]] static void refuse(const Work& work, const std::string& why) {
      const PipelineError& failure = *work.failure();
      throw PipelineError(failure.place, concat(failure.reason, " (not skipped: ", why, ")"), failure.cause);
    }

    Trace save() override { return Trace::of(errors_, previous_); }

    const SkipErrors& policy_;
    int64_t errors_;
    Trace previous_;  // the recipe of the last input
  };

  Element follow(Run& run, const Trace& recipe) const override {
    Element element = upstream().rebuild(run, recipe[0]);
    const auto dropped = recipe[1].list();
    for (auto index = dropped.rbegin(); index != dropped.rend() && element.works.size() > 1; ++index) {
      element.works.erase(element.works.begin() + index->number(std::ssize(element.works) - 1));
    }
    element.recipe = recipe;
    return element;
  }

  std::optional<int64_t> max_errors_;
  bool keeps_count_;
};

}  // namespace

StagePtr skip_errors(StagePtr upstream, std::optional<int64_t> max_errors) {
  if (max_errors && *max_errors < 0) throw ValueError("max_errors must not be negative, but is ", *max_errors);
  return std::make_shared<SkipErrors>(std::move(upstream), max_errors);
}

}  // namespace tdx::stages
