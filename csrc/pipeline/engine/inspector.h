// The common frame of stages that look at values: filter, bucket, segment and their kin.
#pragma once

#include "pipeline/engine/window.h"

namespace tdx {

class InspectingStage : public Stage {
 public:
  InspectingStage(std::string description, StagePtr upstream);
  std::optional<int64_t> length(Run& run) const override { return count_by_planning(run); }
};

// Feeds evaluated elements to a subclass in order, and passes on what it emits. Failures pass through in their place.
// Its mark is [the upstream's mark, what the subclass saves, pass, period].
class Inspector : public Planner {
 public:
  std::optional<Element> next() final;

 protected:
  Inspector(const Stage& stage, Run& run, Pool* pool, const Trace& mark);
  // For a subclass that adds work of its own to the upstream's elements.
  Inspector(const Stage& stage, Run& run, const Trace& mark, Window window);

  // To fail the input, it throws before it has changed any state. Work::item does so for an input that came failed.
  virtual void accept(Element& input) = 0;
  // Asked again and again before each input, and after the last. It suits a stage that may have several outputs ready,
  // since `save` follows each of them.
  virtual std::optional<Element> emit() { return std::nullopt; }
  virtual Trace save() { return {}; }
  // About how many outputs an input gives.
  virtual int64_t fan_out() const { return 1; }

  bool ended() const { return ended_; }
  // The one output of an input.
  void push(Element output) { outbox_.push_back(std::move(output)); }
  // The input was passed over. An endless stream of those is an error.
  void pass_over() { ++passed_over_; }
  void drop();
  // Makes buffered inputs again after a restore, and hands each to `restore` with its index.
  void replay(std::span<const Trace> recipes, const std::function<void(Element&, size_t)>& restore);

  const Stage& stage_;
  Run& run_;
  Meter& meter_;

 private:
  Element stamped(Element output);
  [[noreturn]] void starve(const std::string& inputs) const;

  Window window_;
  std::deque<Element> outbox_;
  Element last_input_;  // without its works
  bool ended_ = false, has_yielded_;
  int64_t inputs_ = 0, passed_over_ = 0, longest_period_ = 0;
};

// One batch of the elements' items, with the list of their recipes as its own.
Element gather(std::vector<Element> elements);
Element regather(const Stage& upstream, Run& run, const Trace& recipe);

}  // namespace tdx
