// Lets Ctrl-C and close() end a long loop or a wait.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>

namespace tdx {

// Ends the draw as a whole: it is no item's failure, so it is never skipped. It does not derive from std::exception,
// which is what handlers of items' failures catch.
struct Abort {
  std::exception_ptr cause;  // empty if the pipeline was closed
};

inline constexpr std::chrono::milliseconds kInterruptLatency{50};

// `handler` runs pending signal handlers, and throws Abort if one of them raises.
void set_signal_handler(void (*handler)());

// Throws Abort if this thread should stop. Cheap enough to call for every item.
void check_interrupt();

// While one exists, check_interrupt on this thread watches `stop`. Only threads of the user's also answer signals.
class InterruptScope {
 public:
  InterruptScope(const std::atomic<bool>& stop, bool answers_signals);
  InterruptScope(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  friend void check_interrupt();

  const std::atomic<bool>& stop_;
  const bool answers_signals_;
  const InterruptScope* const outer_;
};

template <class Predicate>
void wait_interruptibly(std::condition_variable& signal, std::unique_lock<std::mutex>& lock, Predicate ready) {
  while (!signal.wait_for(lock, kInterruptLatency, ready)) {
    lock.unlock();
    check_interrupt();
    lock.lock();
  }
}

}  // namespace tdx
