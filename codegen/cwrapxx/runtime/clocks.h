// Converters for std::chrono's durations and for points on the system's clock.
#pragma once

#include <chrono>
#include <cmath>
#include <limits>

#include "base.h"

namespace cwrapxx {

// Python's unit. 64 bits can't count all that a timedelta holds.
__extension__ using Microseconds = __int128;

std::optional<Microseconds> load_timedelta(PyObject* object);
// Since the epoch. A datetime without a zone is local, as it is to Python.
std::optional<Microseconds> load_datetime(PyObject* object);
PyObject* wrap_timedelta(Microseconds length);
PyObject* wrap_datetime(Microseconds since_epoch);

template <class T>
std::optional<T> duration_of(Microseconds length, Loading& loading) {
  using Ticks = std::ratio_divide<std::micro, typename T::period>;
  using Count = typename T::rep;
  const Microseconds scaled = length * Ticks::num;
  if constexpr (std::is_floating_point_v<Count>) {
    return T(static_cast<Count>(static_cast<long double>(scaled) / Ticks::den));
  } else {
    const Microseconds count = scaled / Ticks::den;
    if (scaled % Ticks::den != 0) return loading.explain(PyExc_ValueError, "is finer than the unit that C++ counts in");
    if (count >= std::numeric_limits<Count>::min() && count <= std::numeric_limits<Count>::max()) {
      return T(static_cast<Count>(count));
    }
    loading.overflowed = "the C++ duration";
    return std::nullopt;
  }
}

template <class Count, class Period>
Microseconds microseconds_in(std::chrono::duration<Count, Period> duration) {
  using Ticks = std::ratio_divide<Period, std::micro>;
  const long double length = std::round(static_cast<long double>(duration.count()) * Ticks::num / Ticks::den);
  if (!(std::abs(length) < 1e20L)) throw_error(PyExc_OverflowError, "C++ gave a duration that is too long for Python");
  return static_cast<Microseconds>(length);
}

template <class T>
struct Duration {
  using Value = T;

  template <Specializes<std::chrono::duration> U>
  using As = Duration<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const auto length = load_timedelta(object);
    return length ? duration_of<T>(*length, loading) : std::nullopt;
  }
  template <class Count, class Period>
  static PyObject* wrap(std::chrono::duration<Count, Period> duration, PyObject*) {
    return wrap_timedelta(microseconds_in(duration));
  }
};

template <class T>
struct Time {
  static_assert(std::is_same_v<typename T::clock, std::chrono::system_clock>, "Only the system's clock tells the date");
  using Value = T;

  template <Specializes<std::chrono::time_point> U>
  using As = Time<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const auto since_epoch = load_datetime(object);
    const auto duration = since_epoch ? duration_of<typename T::duration>(*since_epoch, loading) : std::nullopt;
    return duration ? std::optional(T(*duration)) : std::nullopt;
  }
  template <class Length>
  static PyObject* wrap(std::chrono::time_point<std::chrono::system_clock, Length> time, PyObject*) {
    return wrap_datetime(microseconds_in(time.time_since_epoch()));
  }
};

}  // namespace cwrapxx
