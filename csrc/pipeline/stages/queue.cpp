// Runs everything upstream on a pool. The workers take turns at planning: each plans one element, hands the turn on,
// and evaluates what it planned.
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMaxThreads = 1024;

// Shared between the planner and the pool's tasks.
class Conveyor : public std::enable_shared_from_this<Conveyor> {
 public:
  Conveyor(const Stage& stage, Run& run, Pool& pool, Trace mark, int64_t capacity)
      : stage_(stage), run_(run), pool_(pool), start_(std::move(mark)), capacity_(capacity) {}

  std::optional<Element> take() {
    std::unique_lock lock(mutex_);
    if (ended_ && planned_ == 0) return std::nullopt;
    const std::shared_ptr<Job> job = job_at(0);
    resume_planning(lock);
    std::optional<Element> element = job->take();
    lock.lock();
    jobs_.pop_front();
    --planned_;
    resume_planning(lock);
    return element;
  }

 private:
  // Whoever comes first, consumer or planner, makes the job.
  const std::shared_ptr<Job>& job_at(size_t index) {
    if (index == jobs_.size()) jobs_.push_back(std::make_shared<Job>());
    return jobs_[index];
  }

  void resume_planning(std::unique_lock<std::mutex>& lock) {
    const bool resumes = !planning_ && !ended_ && planned_ < capacity_;
    planning_ |= resumes;
    lock.unlock();
    if (resumes) pool_.submit_first([self = shared_from_this()] { self->plan_and_evaluate(); });
  }

  void plan_and_evaluate() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Job> job = job_at(planned_++);
    lock.unlock();
    job->complete([&](std::optional<Element>& element) {
      check_interrupt();
      if (!upstream_) upstream_ = stage_.upstream().open(run_, &pool_, start_);
      element = upstream_->next();  // if it throws, the turn is never handed on
      lock.lock();
      planning_ = false;
      ended_ = !element;
      resume_planning(lock);
      if (!element) return;
      evaluate(element->works);
      if (!run_.is_last(stage_)) return;
      for (Work& work : element->works) {
        if (!work.failure()) work.item().unshare();  // spares the consumer's thread the copies
      }
    });
  }

  const Stage& stage_;
  Run& run_;
  Pool& pool_;
  const Trace start_;
  const int64_t capacity_;
  PlannerPtr upstream_;  // only the worker whose turn it is touches it

  std::mutex mutex_;
  std::deque<std::shared_ptr<Job>> jobs_;
  int64_t planned_ = 0;
  bool planning_ = false, ended_ = false;
};

class Queue final : public Stage {
 public:
  Queue(std::string description, StagePtr upstream, int64_t n_threads, int64_t queue_size, bool is_optional)
      : Stage(std::move(description), {std::move(upstream)}),
        n_threads_(n_threads),
        capacity_(checked_sum(queue_size, n_threads)),
        is_optional_(is_optional) {
    traits_.costly &= is_optional;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    if ((is_optional_ && pool) || run.only_plans()) return upstream().open(run, pool, mark);
    auto conveyor = std::make_shared<Conveyor>(*this, run, run.start_pool(n_threads_), mark, capacity_);
    return make_planner([conveyor, &meter = run.meter(*this)] {
      std::optional<Element> element = conveyor->take();
      meter.items += element.has_value();
      return element;
    });
  }

  std::string signature() const override { return ""; }

 private:
  int64_t n_threads_, capacity_;
  bool is_optional_;
};

}  // namespace

StagePtr queue(StagePtr upstream, int64_t n_threads, int64_t queue_size) {
  if (n_threads < 1 || n_threads > kMaxThreads)
    throw ValueError("n_threads must be from 1 to ", kMaxThreads, ", not ", n_threads);
  require_positive("queue_size", queue_size);
  const Call call = Call("queue").with("n_threads", n_threads).with("queue_size", queue_size);
  return std::make_shared<Queue>(call.describe(), std::move(upstream), n_threads, queue_size, false);
}

StagePtr run_ahead(StagePtr upstream) {
  return std::make_shared<Queue>("run_ahead()", std::move(upstream), 1, 1, true);
}

}  // namespace tdx::stages
