// Worker threads, and the jobs that they finish out of order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "pipeline/engine/work.h"

namespace tdx {

// The tasks that wait for a set of threads. Its run starts the threads.
class Pool {
 public:
  using Task = std::function<void()>;  // it doesn't throw

  explicit Pool(int64_t n_threads) : n_threads_(n_threads) {}

  int64_t n_threads() const { return n_threads_; }
  void submit(Task task);
  void submit_first(Task task);
  // Runs one waiting task on this thread, if there is one.
  bool help();
  // A worker's whole life.
  void serve();
  void stop();

 private:
  void wake_one(std::unique_lock<std::mutex>& lock);

  const int64_t n_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  int64_t sleepers_ = 0;
  bool waking_ = false, stopped_ = false;
};

// The next thing that a stream has to say: an element, its end, or an exception that ends the draw.
class Job {
 public:
  // Runs `body` on the element, and publishes the outcome.
  void complete(const std::function<void(std::optional<Element>&)>& body) noexcept;
  bool is_done() const { return done_; }
  // Waits for the outcome.
  std::optional<Element> take();

  std::optional<Element> element;

 private:
  std::exception_ptr exception_;
  std::atomic<bool> done_ = false;
  std::mutex mutex_;
  std::condition_variable published_;
};

}  // namespace tdx
