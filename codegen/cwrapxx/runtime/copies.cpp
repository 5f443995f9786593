#include "copies.h"

#include "errors.h"
#include "python_helpers.h"
#include "registry.h"

namespace cwrapxx {
namespace {

const ClassInfo* info_of(const PyTypeObject* type) {
  const auto found = registry().classes_by_type.find(type);
  return found == registry().classes_by_type.end() ? nullptr : found->second;
}

PyObject* copy_values(PyObject*, PyObject* self) try {
  const auto refuse = [self](const char* reason) {
    throw_error(PyExc_TypeError, std::string("this ") + Py_TYPE(self)->tp_name + " can't be copied: " + reason);
  };
  if (!internals::is_instance(self)) refuse("it is not of a declared class");
  Ref made(internals::allocate_any(Py_TYPE(self)));
  for (const internals::Slot& slot : internals::slots_of(self)) {
    const ClassInfo* info = info_of(slot.type());
    if (!info || !info->copy) refuse("if C++ can copy it safely, declare its class with 'copy: true'");
    void* copy = info->copy(find_value(self, *info));
    if (!copy) refuse("it is of a derived C++ class that isn't declared");
    initialize(made.get(), {info, copy});
  }
  inherit_ties(made.get(), self);
  return made.release();
} catch (...) {
  return raise_current();
}

PyObject* linked_fields(PyObject*, PyObject* self) try {
  py::list names;
  for (const py::handle type : py::handle(Py_TYPE(self)->tp_mro)) {
    if (const ClassInfo* info = info_of(reinterpret_cast<PyTypeObject*>(type.ptr()))) {
      for (const char* name : info->linked_fields) names.append(name);
    }
  }
  return names.release().ptr();
} catch (...) {
  return raise_current();
}

}  // namespace

void add_copy_methods(const Scope& declared) {
  static PyMethodDef copier = {"copy_values", copy_values, METH_O, nullptr};
  static PyMethodDef lister = {"linked_fields", linked_fields, METH_O, nullptr};
  static PyObject* const methods = checked(PyObject_CallFunction(
      python_helper("copy_methods"), "NN", PyCFunction_New(&copier, nullptr), PyCFunction_New(&lister, nullptr)));
  declared.add("__copy__", Py_NewRef(PyTuple_GET_ITEM(methods, 0)));
  declared.add("__deepcopy__", Py_NewRef(PyTuple_GET_ITEM(methods, 1)));
}

}  // namespace cwrapxx
