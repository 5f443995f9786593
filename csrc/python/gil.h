// Python objects and the GIL, as worker threads may use them.
#pragma once

#include <pybind11/pybind11.h>

#include <memory>

#include "cwrapxx/gil.h"

namespace py = pybind11;

namespace tdx::python {

// A worker keeps one Python thread state, and with it its thread-local values, from its first use of the GIL until it
// leaves. `enter_thread` needs the GIL.
void enter_thread();
void leave_thread();

// Calls `release(pointer)` now if this thread has the GIL, and otherwise leaves it to the next thread that does.
// Letting go of a Python object thus never blocks, never deadlocks and never slows a native stage.
void release_with_gil(void (*release)(void*), void* pointer);
void release_leftovers();

// A reference that any thread may copy and drop.
using Reference = std::shared_ptr<PyObject>;
Reference share(py::handle object);

}  // namespace tdx::python
