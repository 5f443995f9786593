#include "enums.h"

#include "pybind.h"

namespace cwrapxx {

EnumInfo add_enum(const Module& module, const char* name, const std::type_info& cpp_type, bool flags,
                  std::initializer_list<EnumMember> members, const char* doc) {
  py::dict numbers;
  for (const EnumMember& member : members) numbers[member.name] = py::reinterpret_steal<py::object>(member.number);
  const py::object base = py::module_::import("enum").attr(flags ? "Flag" : "Enum");
  py::object type = base(name, numbers, py::arg("module") = module.home_of(name));
  if (doc) type.attr("__doc__") = doc;

  py::dict members_by_number;
  for (const EnumMember& member : members) {
    const py::object value = type[member.name];
    members_by_number[py::handle(member.number)] = value;
    if (member.doc) value.attr("__doc__") = member.doc;
  }
  // As py::native_enum does, so that py::cast knows the enum.
  py::detail::with_internals(
      [&](py::detail::internals& internals) { internals.native_enum_type_map[cpp_type] = type.ptr(); });
  module.add_type(name, type.inc_ref().ptr());
  return {type.release().ptr(), members_by_number.release().ptr()};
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
