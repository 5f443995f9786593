// C++ enums as subclasses of enum.Enum.
#pragma once

#include <initializer_list>
#include <typeinfo>
#include <vector>

#include "numbers.h"
#include "scope.h"

namespace cwrapxx {

struct EnumMember {
  const char* name;
  PyObject* number;  // A new reference.
  const char* doc;
};

struct EnumInfo {
  PyObject* type = nullptr;
  PyObject* members_by_number = nullptr;
};

// `base_name` is that of a class of the enum module.
EnumInfo add_enum(const Module& module, const char* name, const std::type_info& cpp_type, const char* base_name,
                  std::initializer_list<EnumMember> members, const char* doc);
EnumInfo import_enum(PyObject* type);
// The member of an integer enum that a plain int stands for, or null.
Ref member_named_by(const EnumInfo& info, PyObject* number, Loading& loading);
Ref number_of(PyObject* member);
PyObject* member_for(const EnumInfo& info, Ref number);

template <class T>
struct Enum {
  using Value = T;
  using Number = Int<std::conditional_t<std::is_signed_v<std::underlying_type_t<T>>, std::int64_t, std::uint64_t>>;
  static inline EnumInfo info;

  static EnumMember member(const char* name, T value, const char* doc) {
    return {name, Number::wrap(value, nullptr), doc};
  }

  static void declare(const Module& module, const char* name, const char* base_name,
                      std::initializer_list<EnumMember> members, const char* doc) {
    info = add_enum(module, name, typeid(T), base_name, members, doc);
  }

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (reinterpret_cast<PyObject*>(Py_TYPE(object)) != info.type) {
      const Ref member = member_named_by(info, object, loading);
      return member ? load(member.get(), loading) : std::nullopt;
    }
    const auto number = Number::load(number_of(object).get(), loading);
    return number ? std::optional(static_cast<T>(*number)) : std::nullopt;
  }

  // C passes combined flags as plain integers.
  template <class Source>
    requires std::is_same_v<Source, T> || std::is_integral_v<Source>
  static PyObject* wrap(Source value, PyObject*) {
    return member_for(info, Ref(Number::wrap(value, nullptr)));
  }
};

}  // namespace cwrapxx
