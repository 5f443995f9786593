#include "pipeline/engine/window.h"

#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kItemsPerThread = 16, kBatchesPerThread = 2;

}  // namespace

Window::Window(PlannerPtr upstream, Pool* pool, int64_t depth, bool on_pool)
    : upstream_(std::move(upstream)), pool_(pool), depth_(depth), on_pool_(on_pool) {}

Window::Window(PlannerPtr upstream, Pool* pool, const Traits& traits)
    : Window(std::move(upstream), traits.costly ? pool : nullptr,
             pool ? pool->n_threads() * (traits.bulky ? kBatchesPerThread : kItemsPerThread) : 0, true) {}

std::optional<Element> Window::next() {
  check_interrupt();
  if (!pool_) {
    std::optional<Element> element = upstream_->next();
    if (element) evaluate(element->works);
    return element;
  }
  try {
    while (!ended_ && jobs_.size() <= depth_) {
      std::optional<Element> element = upstream_->next();
      ended_ = !element;
      if (element) jobs_.push_back(submit(std::move(*element)));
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
  return await(*job);
}

void Window::evaluate_all(std::vector<Element>& elements) {
  if (!pool_) {
    for (Element& element : elements) evaluate(element.works);
    return;
  }
  std::vector<std::shared_ptr<Job>> jobs;
  for (Element& element : elements) jobs.push_back(submit(std::move(element)));
  for (size_t index = 0; index < jobs.size(); ++index) elements[index] = *await(*jobs[index]);
}

std::shared_ptr<Job> Window::submit(Element element) {
  auto job = std::make_shared<Job>();
  job->element = std::move(element);
  pool_->submit([job] { job->complete([](std::optional<Element>& element) { evaluate(element->works); }); });
  return job;
}

std::optional<Element> Window::await(Job& job) {
  while (on_pool_ && !job.is_done() && pool_->help()) {
  }
  check_interrupt();
  return job.take();
}

}  // namespace tdx
