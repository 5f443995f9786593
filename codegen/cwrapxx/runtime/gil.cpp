#include "gil.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace cwrapxx {
namespace {

std::atomic<std::size_t> shared_references = 0;

// During shutdown, Python ends a thread that wants the GIL with pthread_exit. That unwinds the stack, which aborts the
// process at the first noexcept frame and runs destructors without the GIL. This stops the unwinding at its start.
template <class Action>
[[gnu::noinline]] void park_if_ended(Action action) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      if (!returned) park_thread();
    }
  } guard;
  action();
  guard.returned = true;
}

bool shutting_down() { return !Py_IsInitialized(); }

// Shutdown deletes every thread's state but that of the thread which performs it.
bool has_thread_state() { return PyGILState_GetThisThreadState() != nullptr; }

}  // namespace

void park_thread() {
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

void ReleasedGil::take_back() {
  if (state_) park_if_ended([this] { PyEval_RestoreThread(std::exchange(state_, nullptr)); });
}

HeldGil::HeldGil() {
  if (shutting_down() && !has_thread_state()) park_thread();
  park_if_ended([this] { state_ = PyGILState_Ensure(); });
}

HeldGil::~HeldGil() { PyGILState_Release(state_); }

std::shared_ptr<PyObject> share_reference(PyObject* object, std::shared_ptr<void> value) {
  ++shared_references;
  return {Py_NewRef(object), SharedObject{object, std::move(value)}};
}

void SharedObject::operator()(PyObject*) {
  --shared_references;
  value.reset();  // First, so that the Python object is the one to destroy it.
  if (shutting_down() && !(has_thread_state() && PyGILState_Check())) return;
  HeldGil gil;
  park_if_ended([this] { Py_DECREF(object); });
}

Ref call_function(PyObject* function, PyObject* arguments) {
  PyObject* result = nullptr;
  park_if_ended([&] { result = PyObject_Call(function, arguments, nullptr); });
  return Ref(checked(result));
}

bool threads_may_be_parked() { return shutting_down() && shared_references > 0; }

}  // namespace cwrapxx
