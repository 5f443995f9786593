// Runs everything upstream on a pool. The workers take turns at planning: each plans one element, hands the turn on,
// and evaluates what it planned.
#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMaxThreads = 1024;

struct QueueOptions {
  int64_t n_threads, capacity;
  bool yields_to_other_queue;

  bool is_needed(const Opening& opening) const {
    return opening.uses_threads && !(yields_to_other_queue && opening.pool);
  }
};

Opening with_own_pool(Opening opening, const QueueOptions& options) {
  if (options.is_needed(opening)) opening.pool = &opening.run.add_pool(options.n_threads);
  return opening;
}

class QueuePlanner final : public Planner {
 public:
  QueuePlanner(const Opening& opening, const QueueOptions& options)
      : Planner(with_own_pool(opening, options)), is_needed_(options.is_needed(opening)), capacity_(options.capacity) {
    record_start(taken_);
  }

  std::optional<Element> next() override {
    if (!is_needed_) return input().next();
    std::unique_lock lock(mutex_);
    if (ended_ && planned_ == 0) return std::nullopt;
    const std::shared_ptr<Job> job = job_at(0);
    resume_planning(lock);
    Planned planned = job->take();
    lock.lock();
    jobs_.pop_front();
    --planned_;
    resume_planning(lock);
    taken_ = std::move(planned.position);
    if (planned.element) ++meter_.items;
    return std::move(planned.element);
  }

  void record(Position& position) override {
    if (!is_needed_) return input().record(position);
    position.insert(position.end(), taken_.begin(), taken_.end());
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
    if (resumes) opening_.pool->submit_first([this] { plan_and_evaluate(); });
  }

  void plan_and_evaluate() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Job> job = job_at(planned_++);
    lock.unlock();
    job->complete([&](Planned& planned) {
      check_interrupt();
      planned.element = input().next();  // if it throws, the turn is never handed on
      planned.position = input().position();
      lock.lock();
      planning_ = false;
      ended_ = !planned.element;
      resume_planning(lock);
      if (!planned.element) return;
      evaluate(planned.element->works());
      if (&run_.last() != &stage_) return;
      for (Work& work : planned.element->works()) {
        if (!work.failure()) work.item().unshare();  // spares the consumer's thread the copies
      }
    });
  }

  const bool is_needed_;
  const int64_t capacity_;
  Position taken_;  // after the last element that the consumer took

  std::mutex mutex_;
  std::deque<std::shared_ptr<Job>> jobs_;
  int64_t planned_ = 0;
  bool planning_ = false, ended_ = false;
};

}  // namespace

StagePtr queue(Call call, StagePtr input, int64_t n_threads, int64_t queue_size) {
  if (n_threads < 1 || n_threads > kMaxThreads)
    throw ValueError("n_threads must be from 1 to ", kMaxThreads, ", not ", n_threads);
  require_positive("queue_size", queue_size);
  Traits traits = input->traits;
  traits.costly = false;
  return make_stage<QueuePlanner>({call, {input}, traits, {.is_ignored = true}},
                                  QueueOptions{n_threads, checked_sum(queue_size, n_threads), false});
}

StagePtr run_ahead(StagePtr input) {
  return make_stage<QueuePlanner>({Call("run_ahead"), {input}, input->traits, {.is_ignored = true}},
                                  QueueOptions{1, 2, true});
}

}  // namespace tdx::stages
