#include "python/gil.h"

#include <atomic>

#include "pipeline/engine/run.h"
#include "python/hooks.h"

namespace tdx::python {
namespace {

thread_local bool keeps_thread_state = false;

// A stack without a lock, which a fork could otherwise leave held.
struct Leftover {
  void (*release)(void*);
  void* pointer;
  Leftover* next;
};

std::atomic<Leftover*> leftovers = nullptr;

}  // namespace

void enter_thread() {
  if (keeps_thread_state || !on_worker_thread()) return;
  PyGILState_Ensure();
  keeps_thread_state = true;
  hooks->prepare_worker();
}

void leave_thread() {
  if (!std::exchange(keeps_thread_state, false)) return;
  const cwrapxx::HeldGil held;
  PyGILState_Release(PyGILState_LOCKED);
}

void release_with_gil(void (*release)(void*), void* pointer) {
  if (!Py_IsInitialized()) return;
  if (PyGILState_Check()) return release(pointer);
  auto* leftover = new Leftover{release, pointer, nullptr};
  Leftover* top = leftovers.load();
  do {
    leftover->next = top;
  } while (!leftovers.compare_exchange_weak(top, leftover));
  const auto release_all = [](void*) {
    release_leftovers();
    return 0;
  };
  if (!top) Py_AddPendingCall(release_all, nullptr);
}

void release_leftovers() {
  if (!leftovers.load(std::memory_order_relaxed)) return;
  for (Leftover* leftover = leftovers.exchange(nullptr); leftover; delete std::exchange(leftover, leftover->next)) {
    leftover->release(leftover->pointer);
  }
}

Reference share(py::handle object) {
  return {object.inc_ref().ptr(),
          [](PyObject* dying) { release_with_gil([](void* pointer) { Py_DECREF(pointer); }, dying); }};
}

}  // namespace tdx::python
