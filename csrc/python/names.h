// The name of a method that a hot path calls. All of it needs the GIL.
#pragma once

#include "python/gil.h"

namespace tdx::python {

class Name {
 public:
  constexpr explicit Name(const char* text) : text_(text) {}

  PyObject* get() { return object_ ? object_ : object_ = cwrapxx::checked(PyUnicode_InternFromString(text_)); }

  py::object call_on(py::handle object) {
    return py::reinterpret_steal<py::object>(cwrapxx::checked(PyObject_CallMethodNoArgs(object.ptr(), get())));
  }

 private:
  const char* text_;
  PyObject* object_ = nullptr;
};

}  // namespace tdx::python
