// Asks the compiler what a call would do with an argument: whether it could write to it, or narrow it.
#pragma once

#include <functional>
#include <memory>
#include <tuple>
#include <variant>

#include "dtype.h"
#include "filled.h"
#include "objects.h"

#define CWRAPXX_IS_OVERLOADED(Class, ...) \
  []<class T>(T*) { return !requires { &T::__VA_ARGS__; }; }(static_cast<Class*>(nullptr))

namespace cwrapxx {

template <class T>
struct ReadOnly {
  using Type = const T&;
};
template <class T>
struct ReadOnly<T*> {
  using Type = const T*;
};
template <class T>
struct ReadOnly<std::shared_ptr<T>> {
  using Type = std::shared_ptr<const T>;
};

template <class T>
typename ReadOnly<T>::Type read_only(const T& value) {
  return value;
}

// Refuses a read-only object, unless the call would also compile with a const one.
template <class T, class Probe>
void require_access(PyObject* object, const T&, Probe, const char* what) {
  if constexpr (!std::is_invocable_v<Probe, typename ReadOnly<T>::Type>) require_writable(object, what);
}

// Runs `finish`, which makes the call, with the object as const if it is read-only and C++ may have an overload for
// that.
template <bool kIsOverloaded, class T, class Probe, class Finish>
PyObject* with_access(PyObject* object, T& self, Probe, Finish finish) {
  if constexpr (kIsOverloaded && std::is_invocable_v<Probe, const T&>) {
    if (!has_flag(object, instance_layout.writable) && is_read_only(object)) return finish(std::as_const(self));
  }
  return finish(self);
}

// Whether C++ would convert one type to the other, and could change a number inside it without a warning.
template <class From, class To>
struct Narrows : std::false_type {};
template <class From, class To>
  requires std::is_arithmetic_v<From> && std::is_arithmetic_v<To>
struct Narrows<From, To> : std::bool_constant<!widens_to(dtype_of<From>(), dtype_of<To>())> {};
template <class From, class To>
struct Narrows<std::optional<From>, std::optional<To>> : Narrows<From, To> {};
template <class... From, class... To>
  requires(sizeof...(From) == sizeof...(To))
struct Narrows<std::tuple<From...>, std::tuple<To...>> : std::disjunction<Narrows<From, To>...> {};
// A callback that is given a std::size_t as an int, say, is left alone.
template <class From, class To>
struct Shrinks
    : std::bool_constant<Narrows<From, To>::value && (sizeof(To) < sizeof(From) || !std::is_integral_v<From>)> {};
template <class From, class... Given, class To, class... Taken>
  requires(sizeof...(Given) == sizeof...(Taken))
struct Narrows<std::function<From(Given...)>, std::function<To(Taken...)>>
    : std::disjunction<Narrows<From, To>, Shrinks<std::remove_cvref_t<Taken>, std::remove_cvref_t<Given>>...> {};

template <class From, bool kNarrowing>
struct Converted {
  template <class To>
    requires(!std::is_arithmetic_v<To>) && (kNarrowing ? Narrows<From, To>::value : std::is_same_v<From, To>)
  operator To() const;
};

template <class T, class Probe>
void forbid_narrowing(const T&, Probe) {
  static_assert(std::is_invocable_v<Probe, Converted<T, false>> || !std::is_invocable_v<Probe, Converted<T, true>>,
                "C++ holds a number of this argument in another type than is declared; declare the type that it has");
}

}  // namespace cwrapxx
