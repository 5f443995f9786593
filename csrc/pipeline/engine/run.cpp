#include "pipeline/engine/run.h"

#include <pthread.h>

#include <algorithm>

#include "pipeline/engine/checkpoint.h"
#include "pipeline/engine/planner.h"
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

std::shared_ptr<Run> Run::create(std::shared_ptr<const Stage> last, const Checkpoint& start,
                                 std::shared_ptr<Meters> meters, Proxies proxies, Purpose purpose) {
  std::shared_ptr<Run> run(new Run);
  run->last_ = last;
  run->epoch_ = start.epoch;
  run->settings_ = start.settings;
  run->meters_ = std::move(meters);
  run->proxies_ = std::move(proxies);
  run->planner_ = last->open({.run = *run,
                              .stage = last.get(),
                              .position = std::make_shared<const Position>(start.position),
                              .uses_threads = purpose == Purpose::draw,
                              .only_counts = purpose == Purpose::count && last->traits.epochs != Epochs::differ});
  return run;
}

Run::~Run() {
  for (std::thread& thread : threads_) thread.detach();
}

Planned Run::draw() {
  const InterruptScope scope(stopped_, true);
  std::optional<Element> element = planner_->next();
  if (element) evaluate(element->works());
  return {std::move(element), planner_->position()};
}

std::optional<int64_t> Run::count() { return planner_->count(); }

bool Run::has_peers() const {
  return std::ranges::any_of(settings_.placements, [](const auto& entry) { return entry.second.world_size > 1; });
}

Pool& Run::add_pool(int64_t n_threads) {
  const std::lock_guard lock(mutex_);
  return pools_.emplace_back(n_threads, [this](Pool& pool) { start_threads(pool); });
}

void Run::start_threads(Pool& pool) {
  if (const std::lock_guard lock(registry->mutex); true) {
    std::erase_if(registry->runs, [](const std::weak_ptr<Run>& run) { return run.expired(); });
    registry->runs.push_back(weak_from_this());
  }
  const std::lock_guard lock(mutex_);
  if (stopped_) throw Abort{};
  for (int64_t index = 0; index < pool.n_threads(); ++index)
    threads_.emplace_back(&Run::serve, shared_from_this(), std::ref(pool));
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

bool is_working_for(const Meters& meters) { return served_run && served_run->meters_.get() == &meters; }

int64_t fork_generation() { return forks; }

}  // namespace tdx
