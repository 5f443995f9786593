// The way back from the extension into the package's Python code.
#pragma once

#include "pipeline/engine/stage.h"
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

// Raises what a pending signal's handler raises. A loop in C, as in list(), would otherwise never see Ctrl-C.
void check_signals();

template <class Element>
Element or_stop(std::optional<Element> element) {
  if (!element) throw py::stop_iteration();
  return std::move(*element);
}

// The result of __reduce__ for something that `call` made.
py::object reduce(const Call& call);

StagePtr pin_memory(StagePtr upstream);
StagePtr to_device(StagePtr upstream, py::handle device);

}  // namespace tdx::python
