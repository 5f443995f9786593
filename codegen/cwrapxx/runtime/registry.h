// The parts of the runtime that deal with pybind11's records of classes share this.
#pragma once

#include <typeindex>
#include <unordered_map>

#include "instances.h"
#include "pybind.h"

namespace cwrapxx {

inline py::detail::type_info* registration_of(const ClassInfo& info) {
  return static_cast<py::detail::type_info*>(info.registration);
}

inline std::unordered_map<const py::detail::type_info*, const ClassInfo*> classes_by_registration;
inline std::unordered_map<std::type_index, const ClassInfo*> classes_by_cpp_type;

// pybind11 calls these for every declared class, in place of the functions that py::class_ would instantiate.
void finish_instance(py::detail::instance* instance, const void* holder);
void clear_value(py::detail::value_and_holder& slot);
PyObject* new_instance(PyTypeObject* type, PyObject* args, PyObject* keywords);

}  // namespace cwrapxx
