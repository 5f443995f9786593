// Releasing and taking the GIL. A thread that asks for it during interpreter shutdown is parked for good.
#pragma once

#include <memory>

#include "base.h"

namespace cwrapxx {

class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(); }

  void take_back();

  // Passes a call's result through, so that calling and wrapping are one expression and temporaries outlive both.
  template <class Result>
  Result&& take_back(Result&& result) {
    take_back();
    return std::forward<Result>(result);
  }

 private:
  PyThreadState* state_;
};

// Holds the GIL on any thread, whether or not the thread had it.
class HeldGil {
 public:
  HeldGil();
  HeldGil(const HeldGil&) = delete;
  ~HeldGil();

 private:
  PyGILState_STATE state_;
};

// A reference that any thread may copy and drop. `value` is the C++ object of one of a declared class.
std::shared_ptr<PyObject> share_reference(PyObject* object, std::shared_ptr<void> value = nullptr);

// The deleter of such a reference.
struct SharedObject {
  PyObject* object;
  std::shared_ptr<void> value;

  void operator()(PyObject*);
};

// The Python object that a pointer keeps alive, or null.
inline PyObject* shared_object(const std::shared_ptr<void>& pointer) {
  const auto* shared = std::get_deleter<SharedObject>(pointer);
  return shared ? shared->object : nullptr;
}

// Calls a Python function with a tuple of arguments. Needs the GIL.
Ref call_function(PyObject* function, PyObject* arguments);

// Whether shutdown may have parked a thread that C++ code would wait for.
bool threads_may_be_parked();

[[noreturn]] void park_thread();

}  // namespace cwrapxx
