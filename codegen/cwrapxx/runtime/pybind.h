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

template <class T>
std::optional<T> load_with_caster(py::handle object, bool convert) {
  const py::detail::loader_life_support temporaries;
  py::detail::make_caster<T> caster;
  if (!caster.load(object, convert)) return std::nullopt;
  try {
    return std::optional<T>(std::in_place, py::detail::cast_op<T>(std::move(caster)));
  } catch (const py::reference_cast_error&) {  // The caster of a class takes None as a null pointer.
    return std::nullopt;
  }
}

template <class T>
PyObject* wrap_with_caster(T&& value, py::return_value_policy policy) {
  return checked(py::detail::make_caster<T>::cast(std::move(value), policy, {}).ptr());
}

}  // namespace cwrapxx
