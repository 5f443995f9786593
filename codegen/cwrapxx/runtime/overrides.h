// Virtual functions that Python subclasses override.
#pragma once

#include "callbacks.h"
#include "instances.h"

namespace cwrapxx {

// Marks a virtual call that came from Python, as `super().area()` does. It must reach C++, not the override again.
class CallFromPython {
 public:
  CallFromPython(PyObject* self, const char* method);
  CallFromPython(const CallFromPython&) = delete;
  ~CallFromPython();
};

// The bound Python method, or null where there is no override. Needs the GIL.
Ref find_override(Located object, const char* method);
[[noreturn]] void throw_not_overridden(const ClassInfo& info, const char* method);

// Creates a T for the class itself, and the trampoline for a Python subclass.
template <class Class, class Trampoline, class... Arguments>
typename Class::Type* new_overridable(PyObject* self, Arguments&&... arguments) {
  using T = typename Class::Type;
  static_assert(std::has_virtual_destructor_v<T>, "A class with virtual methods needs a virtual destructor");
  if constexpr (!std::is_abstract_v<T>) {
    if (Py_IS_TYPE(self, Class::info.type)) return new T(std::forward<Arguments>(arguments)...);
  } else if (Py_IS_TYPE(self, Class::info.type)) {
    throw_error(PyExc_TypeError, std::string(Class::info.type->tp_name) + " is abstract; create a subclass of it");
  }
  return new Trampoline(std::forward<Arguments>(arguments)...);
}

}  // namespace cwrapxx

// Defines Layer<Class, Base, decltype(&T::member)>, which derives from Base and overrides that one member. Its exact
// C++ signature is deduced, so the declaration needn't repeat it. `pure` may name Owner, the class that has
// the member. The converters of the result and the arguments come last.
#define CWRAPXX_OVERRIDE(Layer, member, method, pure, ...)        \
  template <class Class, class Base, class Member>                \
  struct Layer;                                                   \
  CWRAPXX_OVERRIDE_AS(, Layer, member, method, pure, __VA_ARGS__) \
  CWRAPXX_OVERRIDE_AS(const, Layer, member, method, pure, __VA_ARGS__)

#define CWRAPXX_OVERRIDE_AS(qualifier, Layer, member, method, pure, ...)                                \
  template <class Class, class Base, class Result, class Owner, class... Arguments>                     \
  struct Layer<Class, Base, Result (Owner::*)(Arguments...) qualifier> : Base {                         \
    static_assert(!std::is_reference_v<Result>, "A Python override can't return a reference");          \
    using Base::Base;                                                                                   \
    Result member(Arguments... arguments) qualifier override {                                          \
      {                                                                                                 \
        cwrapxx::HeldGil gil;                                                                           \
        if (const cwrapxx::Ref found = cwrapxx::find_override(Class::locate(this), method)) {           \
          return cwrapxx::call_python<__VA_ARGS__>(found.get(), std::forward<Arguments>(arguments)...); \
        }                                                                                               \
      }                                                                                                 \
      if constexpr (pure) {                                                                             \
        cwrapxx::throw_not_overridden(Class::info, method);                                             \
      } else {                                                                                          \
        return Base::member(std::forward<Arguments>(arguments)...);                                     \
      }                                                                                                 \
    }                                                                                                   \
  };
