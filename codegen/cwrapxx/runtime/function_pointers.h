// Python callables as plain function pointers, for C.
#pragma once

#include <array>
#include <functional>
#include <utility>

#include "collector.h"
#include "errors.h"
#include "gil.h"

namespace cwrapxx {

// A plain function has no state, so each callable needs a compiled function of its own, and keeps it for good.
template <class Result, class... Arguments>
class FunctionSlots {
 public:
  using Function = std::function<Result(Arguments...)>;

  static auto pointer_to(const Function& function) {
    static constexpr auto kPointers = pointers(std::make_index_sequence<kCount>());
    PyObject* callable = python_function_in(function)->get();
    for (std::size_t slot = 0; slot < kCount; ++slot) {
      if (!functions_[slot]) functions_[slot] = new Function(function);
      const int is_same = PyObject_RichCompareBool(callable_in(slot), callable, Py_EQ);
      if (is_same < 0) throw_python_error();
      if (is_same) return kPointers[slot];
    }
    throw_error(PyExc_RuntimeError, "at most 32 different callables can be C function pointers of one type");
  }

 private:
  static constexpr std::size_t kCount = 32;
  static inline std::array<const Function*, kCount> functions_{};

  static PyObject* callable_in(std::size_t slot) { return python_function_in(*functions_[slot])->get(); }

  // C can't pass an exception on.
  [[gnu::noinline]] static Result call(std::size_t slot, Arguments... arguments) {
    try {
      return (*functions_[slot])(std::forward<Arguments>(arguments)...);
    } catch (const std::exception&) {
      HeldGil gil;
      raise_current();
      PyErr_WriteUnraisable(callable_in(slot));
      return Result();
    }
  }

  template <std::size_t... kSlots>
  static constexpr auto pointers(std::index_sequence<kSlots...>) {
    return std::array{+[](Arguments... arguments) { return call(kSlots, std::forward<Arguments>(arguments)...); }...};
  }
};

template <class Result, class... Arguments>
auto function_pointer(const std::function<Result(Arguments...)>& function) {
  return function ? FunctionSlots<Result, Arguments...>::pointer_to(function) : nullptr;
}

}  // namespace cwrapxx
