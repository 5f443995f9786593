// How a stage that looks at values still keeps every worker busy.
#pragma once

#include <deque>

#include "pipeline/engine/planner.h"

namespace tdx {

// Yields a planner's elements in order, while a pool evaluates the next few.
class ReadAhead {
 public:
  struct Options {
    Pool* pool = nullptr;  // without one, nothing is read ahead or evaluated
    int64_t depth = 0;
    bool is_on_pool = false;                 // whether the reader is one of the pool's threads, and must help
    std::function<void(Element&)> add_work;  // to each element, first

    // A depth that suits such a stream, on the pool whose threads move its planner.
    static Options on(Pool* pool, Grouping grouping);
  };

  ReadAhead(Planner& input, Options options) : input_(input), options_(std::move(options)) {}

  std::optional<Element> next();
  // Appends the input's position after the last element that was yielded.
  void record(Position& position);
  // Those elements again, evaluated in parallel.
  std::vector<Element> rebuild(const std::vector<Recipe>& recipes);

 private:
  std::optional<Element> plan();
  std::shared_ptr<Job> submit(Planned planned);
  Planned await(Job& job);

  Planner& input_;
  const Options options_;
  std::deque<std::shared_ptr<Job>> jobs_;
  std::optional<Position> yielded_;  // once the input is ahead
  bool ended_ = false;
  std::exception_ptr ending_;  // what ended the input, which is raised at its place in the stream
};

}  // namespace tdx
