// Python callables as C++ functions, and the reverse.
#pragma once

#include <functional>
#include <string>

#include "call.h"
#include "collector.h"
#include "containers.h"
#include "frozen.h"
#include "gil.h"
#include "numbers.h"

namespace cwrapxx {

// Marks a parameter through which C++ wants a result. Python returns the value, after it is given any old one.
template <class Converter, bool kIsGiven>
struct Filled : Converter {
  using Declared = Converter;
  static constexpr bool kIsFilled = true;
  static constexpr bool kIsHidden = !kIsGiven;
};

template <class Converter>
concept IsFilled = Converter::kIsFilled;
template <class Converter>
concept IsHidden = Converter::kIsHidden;

template <class Converter>
concept IsClass = requires { Converter::info.holder; };

// Loads an object as the C++ type T, which may be a reference.
template <class Converter, class T>
struct Loaded {
  static constexpr bool kIsLent = IsClass<Converter> && std::is_lvalue_reference_v<T> &&
                                  !Specializes<T, std::shared_ptr> && !std::is_pointer_v<std::remove_cvref_t<T>>;
  Arg<As<Converter, std::conditional_t<kIsLent, std::remove_reference_t<T>*, T>>> arg;

  decltype(auto) take() {
    if constexpr (kIsLent) {
      return **arg;
    } else {
      return arg.take();
    }
  }
};

// `source` is the function that returned the object, or null where Python gave it to a C++ function.
[[noreturn]] void refuse_value(PyObject* object, PyObject* source, const Loading& loading);
// The one copy of a str or bytes that `keeper` holds for the results that point into it, or else the object itself.
PyObject* canonical(PyObject* keeper, PyObject* result);
void keep_result(PyObject* keeper, const Held& held);
// Where `keeper` has the C++ value of this result, if it has one; and a way to add one.
void* recall_value(PyObject* keeper, PyObject* result, const std::type_info& type);
void remember_value(PyObject* keeper, PyObject* result, const std::type_info& type, Ref capsule);
PyObject* result_part(PyObject* result, Py_ssize_t index, Py_ssize_t count, PyObject* function);

// What `function` returned, as a T. Whatever that points into lives as long as `keeper`.
template <class Converter, class T>
T result_as(PyObject* result, PyObject* function, PyObject* keeper) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (std::is_reference_v<T> && !Loaded<Converter, T>::kIsLent) {
    static_assert(std::is_const_v<std::remove_reference_t<T>>, "Python can't return a value that C++ may change");
    if (void* known = recall_value(keeper, result, typeid(Plain))) return *static_cast<Plain*>(known);
    auto* value = new Plain(result_as<Converter, Plain>(result, function, keeper));
    remember_value(keeper, result, typeid(Plain), Ref(own(value)));
    return *value;
  } else {
    Loading loading;
    Loaded<Converter, T> loaded;
    constexpr bool kMayView = std::is_same_v<decltype(loaded.arg.held), Held>;
    constexpr bool kViewsText = kMayView && IsText<Converter>;
    if (!loaded.arg.load(kViewsText ? canonical(keeper, result) : result, loading)) {
      refuse_value(result, function, loading);
    }
    if constexpr (kMayView) keep_result(keeper, loaded.arg.held);
    return loaded.take();
  }
}

// The variable behind a parameter that C++ wants filled.
template <class T>
auto* address_of_filled(T& parameter) {
  if constexpr (std::is_pointer_v<T>) {
    return parameter;
  } else {
    return std::addressof(parameter);
  }
}

// A container through which C++ may expect to see changes, although Python gets a copy.
template <class Converter, class Value>
concept IsOpenToChanges =
    Converter::kIsContainer && std::is_lvalue_reference_v<Value> && !std::is_const_v<std::remove_reference_t<Value>>;

template <class Converter, class Value>
PyObject* wrap_parameter(Value&& value, PyObject* owner) {
  if constexpr (IsFilled<Converter>) {
    const auto* variable = address_of_filled(value);
    return variable ? Converter::wrap(*variable, owner) : Py_NewRef(Py_None);
  } else if constexpr (IsOpenToChanges<Converter, Value>) {
    return frozen(Converter::wrap(value, owner));
  } else {
    return Converter::wrap(std::forward<Value>(value), owner);
  }
}

// Calls Python with converted arguments, and converts what it returns to a T. Needs the GIL.
template <class T, class Result, class... Arguments, class... Values>
T call_python(PyObject* function, PyObject* keeper, Values&&... values) {
  static_assert(sizeof...(Values) == sizeof...(Arguments), "C++ and the declaration differ in the number of arguments");
  constexpr bool kHasResult = !std::is_same_v<Result, None> && !std::is_void_v<T>;
  constexpr Py_ssize_t kFilled = (0 + ... + IsFilled<Arguments>);
  std::optional<Loan> loan;
  if constexpr ((... || (Views<Arguments> || IsClass<Arguments>))) loan.emplace();

  const Ref arguments(checked(PyTuple_New((0 + ... + !IsHidden<Arguments>))));
  Py_ssize_t index = 0;
  [[maybe_unused]] const auto give = [&]<class Converter, class Value>(std::type_identity<Converter>, Value&& value) {
    if constexpr (!IsHidden<Converter>) {
      PyObject* wrapped = wrap_parameter<Converter>(std::forward<Value>(value), loan ? loan->owner() : nullptr);
      PyTuple_SET_ITEM(arguments.get(), index++, wrapped);
    }
  };
  (..., give(std::type_identity<Arguments>(), std::forward<Values>(values)));
  const Ref result = call_function(function, arguments.get());

  [[maybe_unused]] const auto part = [&](Py_ssize_t place) {
    return kFilled + kHasResult == 1 ? result.get() : result_part(result.get(), place, kFilled + kHasResult, function);
  };
  index = kHasResult;
  [[maybe_unused]] const auto fill = [&]<class Converter>(std::type_identity<Converter>, auto& value) {
    if constexpr (IsFilled<Converter>) {
      PyObject* returned = part(index++);
      if (auto* variable = address_of_filled(value)) {
        using Variable = std::remove_pointer_t<decltype(variable)>;
        *variable = result_as<typename Converter::Declared, Variable>(returned, function, keeper);
      }
    }
  };
  (..., fill(std::type_identity<Arguments>(), values));
  static_assert(kHasResult || std::is_void_v<T>, "C++ wants a result, and the declaration has none");
  if constexpr (kHasResult) return result_as<Result, T>(part(0), function, keeper);
}

// A Python callable that gives `call` the capsule's pointer and the tuple of its arguments.
PyObject* make_function(Ref capsule, PyObject* (*call)(void* function, PyObject* arguments));
void require_argument_count(PyObject* arguments, Py_ssize_t count);

template <class Result>
using ReturnOf = std::conditional_t<std::is_same_v<Result, None>, void, ValueOf<Result>>;

template <class Function, class Result, class... Arguments>
struct CallableAs {
  using Value = Function;
  static constexpr bool kNullable = true;

  template <Specializes<std::function> U>
  using As = CallableAs<U, Result, Arguments...>;

  static std::optional<Value> load(PyObject* object, Loading&) {
    if (!PyCallable_Check(object)) return std::nullopt;
    return adapt(share_reference(object), static_cast<Function*>(nullptr));
  }

  template <class T, class... Parameters>
  static PyObject* wrap(const std::function<T(Parameters...)>& function, PyObject* owner) {
    if (const auto* python = python_function_in(function)) return Py_NewRef(python->get());
    if (!function)
      throw_error(PyExc_RuntimeError, "C++ gave an empty function; declare the type as Callable[...] | None");
    // It may have captured a pointer to its owner.
    using Closure = std::pair<Ref, std::function<T(Parameters...)>>;
    const auto call = [](void* closure, PyObject* arguments) {
      const auto& [link, target] = *static_cast<Closure*>(closure);
      if (link) require_unexpired(link.get());
      require_argument_count(arguments, sizeof...(Parameters));
      return call_cpp(target, arguments, link.get());
    };
    return make_function(Ref(own(new Closure(owner ? borrow_from(owner) : Ref(), function))), call);
  }

 private:
  template <class T>
  static std::shared_ptr<PyObject> keeper_for() {
    if constexpr (!std::is_void_v<T> && !std::is_same_v<Result, None>) {
      if (std::is_reference_v<T> || Views<cwrapxx::As<Result, T>>) return share_reference(new_keeper().get());
    }
    return nullptr;
  }

  template <class T, class... Parameters>
  static Value adapt(std::shared_ptr<PyObject> function, std::function<T(Parameters...)>*) {
    const auto call = [](PyObject* callable, PyObject* keeper, Parameters... values) -> T {
      HeldGil gil;
      const Ref held(Py_NewRef(callable));  // It may replace itself.
      const Ref held_keeper(Py_XNewRef(keeper));
      return call_python<T, Result, Arguments...>(callable, keeper, std::forward<Parameters>(values)...);
    };
    return PythonFunction<T(Parameters...)>{std::move(function), keeper_for<T>(), call};
  }

  // For a library's own kind of function object.
  static Value adapt(std::shared_ptr<PyObject> function, void*) {
    using T = ReturnOf<Result>;
    return Value([function, keeper = keeper_for<T>()]<class... Values>(Values&&... values) -> T {
      HeldGil gil;
      return call_python<T, Result, Arguments...>(function.get(), keeper.get(), std::forward<Values>(values)...);
    });
  }

  // Each argument is loaded in a frame of its own, so that they end in the reverse order.
  template <class T, class... Parameters, class... Earlier>
  static PyObject* call_cpp(const std::function<T(Parameters...)>& function, PyObject* arguments, PyObject* owner,
                            Earlier&... earlier) {
    constexpr std::size_t kIndex = sizeof...(Earlier);
    if constexpr (kIndex < sizeof...(Parameters)) {
      Loading loading;
      std::tuple_element_t<kIndex, std::tuple<Loaded<Arguments, Parameters>...>> loaded;
      PyObject* object = PyTuple_GET_ITEM(arguments, kIndex);
      if (!loaded.arg.load(object, loading)) refuse_value(object, nullptr, loading);
      return call_cpp(function, arguments, owner, earlier..., loaded);
    } else if constexpr (std::is_same_v<Result, None>) {
      function(earlier.take()...);
      Py_RETURN_NONE;
    } else {
      return Result::wrap(function(earlier.take()...), owner);
    }
  }
};

template <class Result, class... Arguments>
using Callable = CallableAs<std::function<ReturnOf<Result>(const ValueOf<Arguments>&...)>, Result, Arguments...>;

}  // namespace cwrapxx
