// How a stage that looks at values still keeps every worker busy.
#pragma once

#include <deque>

#include "pipeline/engine/stage.h"

namespace tdx {

// Yields a planner's elements evaluated and in order, while a pool evaluates the next few.
class Window final : public Planner {
 public:
  // Without a pool, nothing is read ahead.
  Window(PlannerPtr upstream, Pool* pool, int64_t depth, bool on_pool);
  // A window of a depth that suits the stream, on the pool whose threads also move this planner.
  Window(PlannerPtr upstream, Pool* pool, const Traits& traits);

  std::optional<Element> next() override;
  // Evaluates elements from elsewhere, in parallel.
  void evaluate_all(std::vector<Element>& elements);

 private:
  std::shared_ptr<Job> submit(Element element);
  std::optional<Element> await(Job& job);

  PlannerPtr upstream_;
  Pool* pool_;
  size_t depth_;
  bool on_pool_;
  std::deque<std::shared_ptr<Job>> jobs_;
  bool ended_ = false;
  std::exception_ptr ending_;  // what ended the upstream, which is raised at its place in the stream
};

}  // namespace tdx
