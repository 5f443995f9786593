// Python callables as C++ functions.
#pragma once

#include <functional>
#include <string>

#include "containers.h"
#include "gil.h"
#include "numbers.h"

namespace cwrapxx {

template <class Result>
using ReturnOf = std::conditional_t<std::is_same_v<Result, None>, void, ValueOf<Result>>;

// Calls Python with converted arguments, and converts what it returns. Needs the GIL.
template <class Result, class... Arguments, class... Values>
ReturnOf<Result> call_python(PyObject* function, Values&&... values) {
  const Ref arguments(TupleAs<std::monostate, Arguments...>::pack(nullptr, std::forward<Values>(values)...));
  const Ref result = call_function(function, arguments.get());
  if constexpr (!std::is_same_v<Result, None>) {
    Loading loading;
    if (auto value = Result::load(result.get(), loading)) return std::move(*value);
    if (loading.overflowed) {
      PyErr_Format(PyExc_OverflowError, "the result of %R is out of range for %s", function, loading.overflowed);
    } else {
      PyErr_Format(PyExc_TypeError, "%R returned a value of the wrong type, %s", function,
                   Py_TYPE(result.get())->tp_name);
    }
    throw_python_error();
  }
}

template <class Function, class Result, class... Arguments>
struct CallableAs {
  using Value = Function;
  static constexpr bool kNullable = true;

  static std::optional<Value> load(PyObject* object, Loading&) {
    if (!PyCallable_Check(object)) return std::nullopt;
    return Value([function = share_reference(object)]<class... Values>(Values&&... values) -> ReturnOf<Result> {
      HeldGil gil;
      return call_python<Result, Arguments...>(function.get(), std::forward<Values>(values)...);
    });
  }
};

template <class Result, class... Arguments>
using Callable = CallableAs<std::function<ReturnOf<Result>(const ValueOf<Arguments>&...)>, Result, Arguments...>;

}  // namespace cwrapxx
