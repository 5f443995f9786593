#include "pipeline/engine/run.h"

#include <pthread.h>

#include <algorithm>

#include "pipeline/engine/stage.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

using Clock = std::chrono::steady_clock;

// How long to wait for a worker that is inside a slow call. After that it ends on its own.
constexpr std::chrono::seconds kPatienceOnClose{1}, kPatienceOnExit{3};

thread_local const Run* served_run = nullptr;
std::atomic<int64_t> forks = 0;

// The runs that have threads. A forked child starts afresh, and leaks its parent's.
struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<Run>> runs;
};

Registry* registry = [] {
  pthread_atfork(nullptr, nullptr, [] {
    registry = new Registry;
    ++forks;
  });
  return new Registry;
}();

}  // namespace

std::shared_ptr<Run> Run::create(std::shared_ptr<const Stage> last, int64_t epoch, Settings settings,
                                 std::shared_ptr<Meters> meters, Trace mark) {
  std::shared_ptr<Run> run(new Run);
  run->last_ = std::move(last);
  run->epoch_ = epoch;
  run->settings_ = std::move(settings);
  run->meters_ = std::move(meters);
  run->start_ = std::move(mark);
  return run;
}

Run::~Run() {
  for (std::thread& thread : threads_) thread.detach();
}

std::optional<Element> Run::plan() {
  if (!planner_) planner_ = last_->open(*this, nullptr, start_);
  return planner_->next();
}

std::optional<Element> Run::draw() {
  const InterruptScope scope(stopped_, true);
  std::optional<Element> element = plan();
  if (element) evaluate(element->works);
  return element;
}

bool Run::is_exhausted() {
  const InterruptScope scope(stopped_, true);
  return !plan();
}

bool Run::has_peers() const {
  return std::ranges::any_of(
      settings_, [](const auto& entry) { return entry.second.placement.value_or(Placement{}).world_size > 1; });
}

std::shared_ptr<SharedWork> Run::share(uint64_t key, Work work) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<SharedWork> shared = shared_[key].lock();
  if (shared) return shared;
  std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
  shared_[key] = shared = std::make_shared<SharedWork>(std::move(work));
  return shared;
}

std::optional<int64_t> Run::count() {
  only_plans_ = true;
  return last_->length(*this);
}

Pool& Run::start_pool(int64_t n_threads) {
  if (const std::lock_guard lock(registry->mutex); true) {
    std::erase_if(registry->runs, [](const std::weak_ptr<Run>& run) { return run.expired(); });
    registry->runs.push_back(weak_from_this());
  }
  const std::lock_guard lock(mutex_);
  if (stopped_) throw Abort{};
  Pool& pool = pools_.emplace_back(n_threads);
  for (int64_t index = 0; index < n_threads; ++index)
    threads_.emplace_back(&Run::serve, shared_from_this(), std::ref(pool));
  return pool;
}

void Run::serve(Pool& pool) {
#ifdef __linux__
  pthread_setname_np(pthread_self(), "torchdataxx");
#endif
  served_run = this;
  const InterruptScope scope(stopped_, false);
  pool.serve();
  host->leave_thread();
  const std::lock_guard lock(mutex_);
  ++ended_threads_;
  thread_ended_.notify_all();
}

void Run::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  for (Pool& pool : pools_) pool.stop();
}

void Run::close() {
  stop();
  join_until(Clock::now() + kPatienceOnClose);
}

void Run::join_until(Clock::time_point deadline) {
  if (served_run == this) return;  // Python's collector may drop a sampler on one of its own workers
  std::unique_lock lock(mutex_);
  if (!thread_ended_.wait_until(lock, deadline, [&] { return ended_threads_ >= threads_.size(); })) return;
  std::vector<std::thread> ended = std::exchange(threads_, {});
  lock.unlock();
  for (std::thread& thread : ended) thread.join();
}

void Run::close_all() {
  std::vector<std::shared_ptr<Run>> runs;
  if (const std::lock_guard lock(registry->mutex); true) {
    for (const std::weak_ptr<Run>& entry : registry->runs) {
      if (auto run = entry.lock()) runs.push_back(std::move(run));
    }
  }
  for (const auto& run : runs) run->stop();
  const auto deadline = Clock::now() + kPatienceOnExit;
  for (const auto& run : runs) run->join_until(deadline);
}

bool on_worker_thread() { return served_run != nullptr; }

int64_t fork_generation() { return forks; }

}  // namespace tdx
