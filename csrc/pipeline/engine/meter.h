// What a stage has done so far.
#pragma once

#include <atomic>
#include <chrono>
#include <string>

namespace tdx {

struct Meter {
  std::string stage;
  std::atomic<int64_t> items = 0, drops = 0, nanoseconds = 0;
  std::atomic<int64_t> stacked_bytes = 0, padding_bytes = 0;
};

// Adds its own lifetime to a total, less that of the stopwatches that its thread starts meanwhile.
class Stopwatch {
 public:
  explicit Stopwatch(std::atomic<int64_t>& nanoseconds) : total_(nanoseconds) {}
  Stopwatch(const Stopwatch&) = delete;
  ~Stopwatch() {
    const int64_t elapsed = now() - start_;
    total_.fetch_add(elapsed - (accounted_ - accounted_before_), std::memory_order_relaxed);
    accounted_ = accounted_before_ + elapsed;
  }

  static int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

 private:
  static inline thread_local int64_t accounted_ = 0;

  std::atomic<int64_t>& total_;
  const int64_t accounted_before_ = accounted_, start_ = now();
};

}  // namespace tdx
