#include "support/parallel.h"

#include <algorithm>
#include <future>
#include <thread>
#include <vector>

#include "support/interrupt.h"

namespace tdx {

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  constexpr size_t kIndicesPerThread = 64;
  std::atomic<size_t> next = 0;
  std::atomic<bool> stop = false;
  const auto work = [&] {
    for (size_t index; (index = next++) < count;) {
      check_interrupt();
      body(index);
    }
  };
  // Their destructors wait for them.
  std::vector<std::future<void>> helpers;
  try {
    while (helpers.size() + 1 < std::min<size_t>(std::thread::hardware_concurrency(), count / kIndicesPerThread)) {
      helpers.push_back(std::async(std::launch::async, [&] {
        const InterruptScope scope(stop, false);
        work();
      }));
    }
    work();
  } catch (...) {
    stop = true;
    throw;
  }
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace tdx
