// Converters for a project's own types, whose code is compiled once and away from the dispatchers.
#pragma once

#include "base.h"

namespace cwrapxx {

template <class T, std::optional<T> (*kLoad)(PyObject*, Loading&), PyObject* (*kWrap)(T&&, PyObject*)>
struct Record {
  using Value = T;
  static constexpr bool kViews = true;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    loading.held->add(object);  // Nothing says whether the value points into it.
    return kLoad(object, loading);
  }
  static PyObject* wrap(T value, PyObject* owner) { return kWrap(std::move(value), owner); }
};

// What a `wrap` snippet gives: a new reference or a pybind11 object.
inline PyObject* new_reference(PyObject* object) { return checked(object); }
template <class Object>
  requires requires(Object object) { object.release().ptr(); }
PyObject* new_reference(Object object) {
  return checked(object.release().ptr());
}

}  // namespace cwrapxx
