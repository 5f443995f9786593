#include "text/espeak/crash_guard.h"

#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <cstring>
#include <utility>

namespace tdx::text {
namespace {

// A C library that notices an overflow aborts. One that doesn't may follow a bad pointer.
constexpr int kSignals[] = {SIGABRT, SIGSEGV, SIGBUS};
constexpr size_t kStackUsed = 64 << 10, kStackMargin = 4 << 10;

struct sigaction previous[NSIG];
thread_local sigjmp_buf* escape;

void on_signal(int number, siginfo_t* info, void*) {
  const bool was_sent = info->si_code <= 0;
  if (escape && (!was_sent || info->si_pid == getpid())) siglongjmp(*escape, 1);
  // Once only, in case that handler hands the signal back.
  const struct sigaction action = std::exchange(previous[number], {});
  sigaction(number, &action, nullptr);
  if (was_sent) raise(number);  // A fault happens again by itself.
}

[[gnu::noinline, gnu::no_sanitize_address]] void zero_stack() {
  char stack[kStackMargin + kStackUsed];
  explicit_bzero(stack, sizeof stack);
}

// The margin keeps an overflow away from the callers' frames.
[[gnu::noinline, gnu::no_sanitize_address]] void run_below_margin(const std::function<void()>& body) {
  char margin[kStackMargin];
  body();
  asm volatile("" : : "r"(margin) : "memory");
}

}  // namespace

void catch_crashes(bool enabled) {
  struct sigaction ours = {}, found;
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK;
  for (const int number : kSignals) {
    if (enabled) {
      sigaction(number, &ours, &previous[number]);
    } else if (sigaction(number, &previous[number], &found) == 0 && found.sa_sigaction != on_signal) {
      sigaction(number, &found, nullptr);  // Someone has installed a handler meanwhile.
    }
  }
}

bool run_guarded(const std::function<void()>& body) {
  sigjmp_buf here;
  if (sigsetjmp(here, 0) != 0) {
    escape = nullptr;
    return false;
  }
  escape = &here;
  zero_stack();
  run_below_margin(body);
  escape = nullptr;
  return true;
}

}  // namespace tdx::text
