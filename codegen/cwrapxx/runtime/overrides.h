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

struct Override {
  Ref self;
  Ref method;  // Bound; null where there is no override.
};

// Needs the GIL.
Override find_override(Located object, const char* method);
[[noreturn]] void throw_not_overridden(const ClassInfo& info, const char* method);
void require_subclass(PyObject* self, const ClassInfo& abstract);
// Call inside a catch block. Gives the exception to sys.unraisablehook.
void report_unraisable(const ClassInfo& info);

// What one virtual method does. `inherited` runs C++'s own, and is null for a pure one.
template <class Class, class T, bool kNoexcept, class... Converters>
struct Overridable {
  template <class Inherited, class... Values>
  static T call(const typename Class::Type* self, const char* method, Inherited inherited, Values&&... values) {
    constexpr bool kIsPure = std::is_null_pointer_v<Inherited>;
    try {
      HeldGil gil;
      if (const Override found = find_override(Class::locate(self), method); found.method) {
        return call_python<T, Converters...>(found.method.get(), found.self.get(), std::forward<Values>(values)...);
      }
      if (kIsPure) throw_not_overridden(Class::info, method);
    } catch (...) {
      if (!kNoexcept) throw;
      report_unraisable(Class::info);
    }
    if constexpr (!kIsPure) {
      return inherited();
    } else if constexpr (kNoexcept) {
      return stand_in();
    } else {
      __builtin_unreachable();
    }
  }

 private:
  // C++ needs a result even where Python has raised an exception.
  static T stand_in() {
    if constexpr (std::is_same_v<T, const char*>) {
      return "";
    } else if constexpr (std::is_reference_v<T>) {
      static std::remove_cvref_t<T> empty{};
      return empty;
    } else {
      return T();
    }
  }
};

// Creates a T for the class itself, and the trampoline for a Python subclass.
template <class Class, class Trampoline, class... Arguments>
typename Class::Type* new_overridable(PyObject* self, Arguments&&... arguments) {
  using T = typename Class::Type;
  static_assert(std::has_virtual_destructor_v<T>, "A class with virtual methods needs a virtual destructor");
  if (Py_IS_TYPE(self, Class::info.type)) {
    if constexpr (std::is_abstract_v<T>) {
      require_subclass(self, Class::info);
    } else if constexpr (std::is_constructible_v<T, Arguments...>) {
      return new T(std::forward<Arguments>(arguments)...);
    }
  }
  return new Trampoline(std::forward<Arguments>(arguments)...);
}

}  // namespace cwrapxx

// Defines Layer<Class, Base, Member>, which derives from Base and overrides one member. Its exact C++ signature is
// deduced from the type of a pointer to it, so the declaration needn't repeat it. `pure` may name Owner, the class that
// has the member. `quiet` keeps exceptions out of C++. The converters of the result and the arguments come last.
#define CWRAPXX_OVERRIDE(Layer, member, method, pure, quiet, ...)                           \
  template <class Class, class Base, class Member>                                          \
  struct Layer;                                                                             \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Woverloaded-virtual\"") \
      CWRAPXX_OVERRIDE_AS(, Layer, member, method, pure, quiet, __VA_ARGS__)                \
          CWRAPXX_OVERRIDE_AS(const, Layer, member, method, pure, quiet, __VA_ARGS__) _Pragma("GCC diagnostic pop")

#define CWRAPXX_OVERRIDE_AS(qualifier, Layer, member, method, pure, quiet, ...)                                        \
  template <class Class, class Base, class Result, class Owner, bool kNoexcept, class... Arguments>                    \
  struct Layer<Class, Base, Result (Owner::*)(Arguments...) qualifier noexcept(kNoexcept)> : Base {                    \
    using Base::Base;                                                                                                  \
    Result member(Arguments... arguments) qualifier noexcept(kNoexcept) override {                                     \
      using Method = cwrapxx::Overridable<Class, Result, kNoexcept || quiet, __VA_ARGS__>;                             \
      if constexpr (pure) {                                                                                            \
        return Method::call(this, method, nullptr, std::forward<Arguments>(arguments)...);                             \
      } else {                                                                                                         \
        using Bound = typename Class::Type;                                                                            \
        const auto inherited = [&]() -> Result { return this->Bound::member(std::forward<Arguments>(arguments)...); }; \
        return Method::call(this, method, inherited, std::forward<Arguments>(arguments)...);                           \
      }                                                                                                                \
    }                                                                                                                  \
  };
