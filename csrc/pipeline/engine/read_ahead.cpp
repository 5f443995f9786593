#include "pipeline/engine/read_ahead.h"

#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kItemsPerThread = 16, kBatchesPerThread = 2;

}  // namespace

ReadAhead::Options ReadAhead::Options::on(Pool* pool, Grouping grouping) {
  if (!pool) return {};
  return {pool, pool->n_threads() * (grouping == Grouping::item ? kItemsPerThread : kBatchesPerThread), true};
}

std::optional<Element> ReadAhead::plan() {
  std::optional<Element> element = input_.next();
  if (element && options_.add_work) options_.add_work(*element);
  return element;
}

std::optional<Element> ReadAhead::next() {
  if (!options_.pool) return plan();
  if (!yielded_) yielded_ = input_.position();
  try {
    while (!ended_ && std::ssize(jobs_) <= options_.depth) {
      std::optional<Element> element = plan();
      ended_ = !element;
      if (element) jobs_.push_back(submit({std::move(element), input_.position()}));
    }
  } catch (const std::exception&) {
    ended_ = true;
    ending_ = std::current_exception();
  }
  if (jobs_.empty()) {
    if (ending_) std::rethrow_exception(ending_);
    return std::nullopt;
  }
  const std::shared_ptr<Job> job = std::move(jobs_.front());
  jobs_.pop_front();
  Planned planned = await(*job);
  yielded_ = std::move(planned.position);
  return std::move(planned.element);
}

void ReadAhead::record(Position& position) {
  if (!yielded_) return input_.record(position);
  position.insert(position.end(), yielded_->begin(), yielded_->end());
}

std::vector<Element> ReadAhead::rebuild(const std::vector<Recipe>& recipes) {
  std::vector<Element> elements;
  std::vector<std::shared_ptr<Job>> jobs;
  for (const Recipe& recipe : recipes) {
    check_interrupt();
    Element element = input_.rebuild(recipe);
    if (options_.add_work) options_.add_work(element);
    if (options_.pool) {
      jobs.push_back(submit({std::move(element)}));
    } else {
      elements.push_back(std::move(element));
    }
  }
  for (const std::shared_ptr<Job>& job : jobs) elements.push_back(*await(*job).element);
  return elements;
}

std::shared_ptr<Job> ReadAhead::submit(Planned planned) {
  auto job = std::make_shared<Job>(std::move(planned));
  options_.pool->submit([job] { job->complete([](Planned& task) { evaluate(task.element->works()); }); });
  return job;
}

Planned ReadAhead::await(Job& job) {
  while (options_.is_on_pool && !job.is_done() && options_.pool->help()) {
  }
  check_interrupt();
  return job.take();
}

}  // namespace tdx
