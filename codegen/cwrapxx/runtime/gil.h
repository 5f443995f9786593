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

// A reference that any thread may copy and drop.
std::shared_ptr<PyObject> share_reference(PyObject* object);

// Calls a Python function with a tuple of arguments. Needs the GIL.
Ref call_function(PyObject* function, PyObject* arguments);

// Whether shutdown may have parked a thread that C++ code would wait for.
bool threads_may_be_parked();

[[noreturn]] void park_thread();

}  // namespace cwrapxx
