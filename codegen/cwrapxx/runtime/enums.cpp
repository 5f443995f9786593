#include "enums.h"

#include "internals.h"

namespace cwrapxx {

EnumInfo add_enum(const Module& module, const char* name, const std::type_info& cpp_type, const char* base_name,
                  std::initializer_list<EnumMember> members, const char* doc) {
  py::dict numbers;
  for (const EnumMember& member : members) numbers[member.name] = py::reinterpret_steal<py::object>(member.number);
  const py::object base = py::module_::import("enum").attr(base_name);
  const char* dot = std::strrchr(name, '.');
  py::object type =
      base(dot ? dot + 1 : name, numbers, py::arg("module") = module.home_of(name), py::arg("qualname") = name);
  if (doc) type.attr("__doc__") = doc;

  py::dict members_by_number;
  for (const EnumMember& member : members) {
    const py::object value = type[member.name];
    members_by_number[py::handle(member.number)] = value;
    if (member.doc) value.attr("__doc__") = member.doc;
  }
  internals::register_enum(cpp_type, type.ptr());
  module.add_type(name, type.inc_ref().ptr());
  return {type.release().ptr(), members_by_number.release().ptr()};
}

EnumInfo import_enum(PyObject* type) {
  const py::object base = py::module_::import("enum").attr("Enum");
  if (!PyType_Check(type) || PyObject_IsSubclass(type, base.ptr()) != 1) {
    throw_error(PyExc_ImportError, std::string(py::repr(type)) + " is not an enum");
  }
  return {type, checked(PyDict_New())};
}

Ref member_named_by(const EnumInfo& info, PyObject* number, Loading& loading) {
  auto* type = reinterpret_cast<PyTypeObject*>(info.type);
  if (!loading.convert || !PyLong_CheckExact(number) || !PyType_IsSubtype(type, &PyLong_Type)) return {};
  Ref member(PyObject_CallOneArg(info.type, number));
  if (member) return member;
  if (!PyErr_ExceptionMatches(PyExc_ValueError)) throw_python_error();
  PyErr_Clear();
  loading.explain(PyExc_ValueError, "is " + std::string(py::repr(number)) + ", which is no value of " + type->tp_name);
  return {};
}

Ref number_of(PyObject* member) {
  static PyObject* attribute = PyUnicode_InternFromString("_value_");
  return Ref(checked(PyObject_GetAttr(member, attribute)));
}

PyObject* member_for(const EnumInfo& info, Ref number) {
  if (PyObject* member = PyDict_GetItem(info.members_by_number, number.get())) return Py_NewRef(member);
  return checked(PyObject_CallOneArg(info.type, number.get()));  // Combines flags, or raises ValueError.
}

}  // namespace cwrapxx
