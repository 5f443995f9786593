#include "support/interrupt.h"

#include <time.h>

#include <utility>

namespace tdx {
namespace {

void (*signal_handler)() = [] {};
thread_local const InterruptScope* scope = nullptr;
thread_local std::chrono::nanoseconds next_signal_check{0};

std::chrono::nanoseconds coarse_now() {
  timespec time;
#ifdef CLOCK_MONOTONIC_COARSE
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
#else
  clock_gettime(CLOCK_MONOTONIC, &time);
#endif
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

void set_signal_handler(void (*handler)()) { signal_handler = handler; }

void check_interrupt() {
  if (scope) {
    if (scope->stop_.load(std::memory_order_relaxed)) throw Abort{};
    if (!scope->answers_signals_) return;
  }
  // The handler takes the GIL, so it runs only now and then.
  if (coarse_now() < next_signal_check) return;
  next_signal_check = coarse_now() + kInterruptLatency;
  signal_handler();
}

InterruptScope::InterruptScope(const std::atomic<bool>& stop, bool answers_signals)
    : stop_(stop),
      answers_signals_(answers_signals && (!scope || scope->answers_signals_)),
      outer_(std::exchange(scope, this)) {
  if (!outer_) next_signal_check = coarse_now() + kInterruptLatency;
}

InterruptScope::~InterruptScope() { scope = outer_; }

}  // namespace tdx
