// The way back from the extension into the package's Python code.
#pragma once

#include "pipeline/call.h"
#include "python/gil.h"

namespace tdx::python {

// `module` is torchdataxx._host. The package hands it in, so that the extension imports nothing of the package.
void install_host(py::handle module);

// Needs the GIL. Unlike pybind11's call, it is safe on a thread that outlives the interpreter.
py::object call(py::handle function, const py::tuple& arguments);

py::object host_function(const char* name);

template <class... Arguments>
py::object call_host(const char* name, Arguments&&... arguments) {
  return call(host_function(name), py::make_tuple(std::forward<Arguments>(arguments)...));
}

// The result of __reduce__ for something that `call` made.
py::object reduce(const Call& call);

}  // namespace tdx::python
