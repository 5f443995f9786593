#include "pipeline/engine/pool.h"

#include "support/interrupt.h"

namespace tdx {

std::unique_lock<std::mutex> Pool::lock_started() {
  std::unique_lock lock(mutex_);
  if (!start_) return lock;
  const auto start = std::exchange(start_, nullptr);
  lock.unlock();
  start(*this);
  lock.lock();
  return lock;
}

void Pool::submit(Task task) {
  auto lock = lock_started();
  tasks_.push_back(std::move(task));
  wake_one(lock);
}

void Pool::submit_first(Task task) {
  auto lock = lock_started();
  tasks_.push_front(std::move(task));
  wake_one(lock);
}

// Only one thread is on its way at a time, and it wakes the next if work remains. Short tasks thus keep a few threads
// busy, however many there are.
void Pool::wake_one(std::unique_lock<std::mutex>& lock) {
  const bool needed = !tasks_.empty() && sleepers_ > 0 && !waking_;
  waking_ |= needed;
  lock.unlock();
  if (needed) wake_.notify_one();
}

bool Pool::help() {
  std::unique_lock lock(mutex_);
  if (tasks_.empty() || stopped_) return false;
  const Task task = std::move(tasks_.front());
  tasks_.pop_front();
  wake_one(lock);
  task();
  return true;
}

void Pool::serve() {
  while (true) {
    if (help()) continue;
    std::unique_lock lock(mutex_);
    if (stopped_) return;
    if (!tasks_.empty()) continue;
    ++sleepers_;
    wake_.wait(lock);
    --sleepers_;
    waking_ = false;
  }
}

void Pool::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  wake_.notify_all();
}

void Job::complete(const std::function<void(Planned&)>& body) noexcept {
  try {
    body(planned_);
  } catch (...) {
    exception_ = std::current_exception();
  }
  if (const std::lock_guard lock(mutex_); true) done_ = true;
  published_.notify_one();
}

Planned Job::take() {
  if (!done_) {
    std::unique_lock lock(mutex_);
    wait_interruptibly(published_, lock, [&] { return done_.load(); });
  }
  if (exception_) std::rethrow_exception(exception_);
  return std::move(planned_);
}

}  // namespace tdx
