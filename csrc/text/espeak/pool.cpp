#include "text/espeak/pool.h"

#include <pthread.h>

#include <algorithm>
#include <thread>

#include "support/interrupt.h"
#include "text/espeak/crash_guard.h"

namespace tdx::text {
namespace {

struct Pool {
  std::mutex mutex;
  std::condition_variable returned;
  std::vector<Espeak*> idle;
  unsigned n_borrowed = 0;
  std::chrono::steady_clock::time_point last_wake;
};

const unsigned kCapacity = std::max(1u, std::thread::hardware_concurrency());

// Never destroyed: workers may still be using it at exit.
Pool* pool = new Pool;

// A child keeps the idle instances. The borrowed ones are lost with their threads.
void restart_in_child() {
  if (pool->n_borrowed > 0) catch_crashes(false);
  pool = new Pool{.idle = std::move(pool->idle)};
}

[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { pool->mutex.lock(); }, [] { pool->mutex.unlock(); }, restart_in_child);

Espeak* take() {
  // An instance's memory is in the cache of the core that used it last.
  thread_local Espeak* last = nullptr;
  std::unique_lock lock(pool->mutex);
  wait_interruptibly(pool->returned, lock, [] { return pool->n_borrowed < kCapacity; });
  auto& idle = pool->idle;
  // With the lock held, so that no fork happens in the middle of dlopen.
  if (idle.empty()) idle.push_back(new Espeak);
  const auto chosen = std::find(idle.begin(), idle.end() - 1, last);
  last = *chosen;
  idle.erase(chosen);
  // The process keeps its own signal handlers whenever espeak-ng is not running.
  if (pool->n_borrowed++ == 0) catch_crashes(true);
  return last;
}

}  // namespace

void ReturnToPool::operator()(Espeak* espeak) const {
  const std::lock_guard lock(pool->mutex);
  pool->idle.push_back(espeak);
  if (--pool->n_borrowed == 0) catch_crashes(false);
  // A worker usually comes straight back, so waking a waiter each time would only cost two switches of thread a line.
  const auto now = std::chrono::steady_clock::now();
  if (pool->n_borrowed == 0 || now - pool->last_wake > std::chrono::milliseconds(2)) {
    pool->last_wake = now;
    pool->returned.notify_one();
  }
}

std::unique_ptr<Espeak, ReturnToPool> borrow_espeak(const std::string& language) {
  std::unique_ptr<Espeak, ReturnToPool> espeak(take());
  espeak->reset(language);
  return espeak;
}

}  // namespace tdx::text
