// The converters that need pybind11's headers. Only glue that uses them includes this.
#pragma once

#include <pybind11/pybind11.h>

#include "base.h"

namespace py = pybind11;

namespace cwrapxx {

template <class T = py::object>
struct Object {
  using Value = T;

  // Never an exact match, so that any overload which names a type is preferred.
  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (!loading.convert) return std::nullopt;
    return py::reinterpret_borrow<py::object>(object);
  }
  static PyObject* wrap(py::handle value, PyObject*) { return value ? value.inc_ref().ptr() : Py_NewRef(Py_None); }
};

}  // namespace cwrapxx
