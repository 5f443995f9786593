// Worker threads, and the jobs that they finish out of order.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

#include "pipeline/engine/element.h"

namespace tdx {

// The tasks that wait for a set of threads. Its run starts the threads, when the first task comes.
class Pool {
 public:
  using Task = std::function<void()>;  // it doesn't throw

  Pool(int64_t n_threads, std::function<void(Pool&)> start) : n_threads_(n_threads), start_(std::move(start)) {}

  int64_t n_threads() const { return n_threads_; }
  void submit(Task task);
  void submit_first(Task task);
  // Runs one waiting task on this thread, if there is one.
  bool help();
  // A worker's whole life.
  void serve();
  void stop();

 private:
  std::unique_lock<std::mutex> lock_started();
  void wake_one(std::unique_lock<std::mutex>& lock);

  const int64_t n_threads_;
  std::mutex mutex_;
  std::function<void(Pool&)> start_;
  std::condition_variable wake_;
  std::deque<Task> tasks_;
  int64_t sleepers_ = 0;
  bool waking_ = false, stopped_ = false;
};

// A stream's next element, or its end, and the position after that.
struct Planned {
  std::optional<Element> element;
  Position position;
};

// That, or an exception that ends the draw, on its way from one thread to another.
class Job {
 public:
  explicit Job(Planned planned = {}) : planned_(std::move(planned)) {}

  // Runs `body`, and publishes the outcome.
  void complete(const std::function<void(Planned&)>& body) noexcept;
  bool is_done() const { return done_; }
  // Waits for the outcome.
  Planned take();

 private:
  Planned planned_;
  std::exception_ptr exception_;
  std::atomic<bool> done_ = false;
  std::mutex mutex_;
  std::condition_variable published_;
};

}  // namespace tdx
