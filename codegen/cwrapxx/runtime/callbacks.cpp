#include "callbacks.h"

#include "errors.h"
#include "pybind.h"

namespace cwrapxx {
namespace {

bool is_text(PyObject* object) { return PyUnicode_CheckExact(object) || PyBytes_CheckExact(object); }

// Equal strings and whole numbers share a value. Any other result might have changed, so it gets a new one.
py::object value_key(PyObject* result, const std::type_info& type) {
  if (!is_text(result) && !PyLong_CheckExact(result)) return {};
  return py::make_tuple(type.name(), py::handle(result));
}

void keep_by_identity(PyObject* keeper, PyObject* object) {
  const Ref address(checked(PyLong_FromVoidPtr(object)));
  check_status(PyDict_SetItem(kept_results(keeper), address.get(), object));
}

}  // namespace

void refuse_value(PyObject* object, PyObject* source, const Loading& loading) {
  const std::string subject = source ? "the result of " + std::string(py::repr(source)) : "an argument";
  if (loading.explained) throw_error(last_explanation().error, subject + " " + last_explanation().reason);
  if (loading.overflowed) throw_error(PyExc_OverflowError, subject + " is out of range for " + loading.overflowed);
  throw_error(PyExc_TypeError, subject + " is a value of the wrong type, " + Py_TYPE(object)->tp_name);
}

PyObject* canonical(PyObject* keeper, PyObject* result) {
  return is_text(result) ? checked(PyDict_SetDefault(kept_results(keeper), result, result)) : result;
}

void keep_result(PyObject* keeper, const Held& held) {
  if (!held.is_viewed()) return;
  held.for_each([keeper](PyObject* object) {
    if (object != keeper && !is_lent(object)) keep_by_identity(keeper, object);
  });
}

void* recall_value(PyObject* keeper, PyObject* result, const std::type_info& type) {
  const py::object key = value_key(result, type);
  PyObject* capsule = key ? PyDict_GetItem(kept_results(keeper), key.ptr()) : nullptr;
  return capsule ? PyCapsule_GetPointer(capsule, nullptr) : nullptr;
}

void remember_value(PyObject* keeper, PyObject* result, const std::type_info& type, Ref capsule) {
  const py::object key = value_key(result, type);
  if (!key) return keep_by_identity(keeper, capsule.get());
  check_status(PyDict_SetItem(kept_results(keeper), key.ptr(), capsule.get()));
}

PyObject* result_part(PyObject* result, Py_ssize_t index, Py_ssize_t count, PyObject* function) {
  if (PyTuple_Check(result) && PyTuple_GET_SIZE(result) == count) return PyTuple_GET_ITEM(result, index);
  PyErr_Format(PyExc_TypeError, "%R must return a tuple of %zd values", function, count);
  throw_python_error();
}

PyObject* make_function(Ref capsule, PyObject* (*call)(void*, PyObject*)) {
  static PyMethodDef definition = {"cpp_function",
                                   [](PyObject* self, PyObject* arguments) -> PyObject* {
                                     try {
                                       const auto target = reinterpret_cast<decltype(call)>(PyCapsule_GetContext(self));
                                       return target(PyCapsule_GetPointer(self, nullptr), arguments);
                                     } catch (...) {
                                       return raise_current();
                                     }
                                   },
                                   METH_VARARGS, "A C++ function."};
  check_status(PyCapsule_SetContext(capsule.get(), reinterpret_cast<void*>(call)));
  return checked(PyCFunction_New(&definition, capsule.get()));
}

void require_argument_count(PyObject* arguments, Py_ssize_t count) {
  if (PyTuple_GET_SIZE(arguments) == count) return;
  PyErr_Format(PyExc_TypeError, "the function takes %zd argument(s), not %zd", count, PyTuple_GET_SIZE(arguments));
  throw_python_error();
}

}  // namespace cwrapxx
