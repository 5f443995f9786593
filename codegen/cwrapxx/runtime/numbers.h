// Converters for None, truth values, numbers and addresses.
#pragma once

#include <cstdint>
#include <limits>
#include <variant>

#include "base.h"
#include "dtype.h"

namespace cwrapxx {

// The rare cases, out of line: subclasses, NumPy's scalars and big numbers.
// False for a NumPy scalar of another kind, or of a dtype that has values which `target` doesn't.
bool keeps_dtype(PyObject* object, DType target);
std::optional<bool> load_foreign_bool(PyObject* object);
std::optional<std::int64_t> load_signed(PyObject* object, Loading& loading, DType declared);
std::optional<std::uint64_t> load_unsigned(PyObject* object, Loading& loading, DType declared);
std::optional<double> load_real(PyObject* object, Loading& loading);
std::optional<Py_complex> load_complex(PyObject* object, Loading& loading);

// The value of an exact int that has a single digit, as nearly all do.
inline std::optional<Py_ssize_t> small_value(PyObject* object) {
  const auto* number = reinterpret_cast<PyLongObject*>(object);
#if PY_VERSION_HEX >= 0x030C0000
  if (PyUnstable_Long_IsCompact(number)) return PyUnstable_Long_CompactValue(number);
#else
  const Py_ssize_t sign = Py_SIZE(object);
  if (sign == 0) return 0;
  if (sign == 1 || sign == -1) return sign * static_cast<Py_ssize_t>(number->ob_digit[0]);
#endif
  return std::nullopt;
}

struct None {
  using Value = std::monostate;

  static std::optional<Value> load(PyObject* object, Loading&) {
    return object == Py_None ? std::optional(Value()) : std::nullopt;
  }
  static PyObject* wrap(Value, PyObject*) { return Py_NewRef(Py_None); }
};

template <class T = bool>
struct Bool {
  using Value = T;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (PyBool_Check(object)) return object == Py_True;
    if (!loading.convert) return std::nullopt;
    return load_foreign_bool(object);
  }
  static PyObject* wrap(bool value, PyObject*) { return Py_NewRef(value ? Py_True : Py_False); }
};

// `Declared` is the type that the declaration names, where C++ holds the number in another. It must fit both.
template <class T, class Declared = T>
struct Int {
  using Value = T;

  template <class U>
    requires std::is_arithmetic_v<U>
  using As = Int<U, Declared>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (PyLong_CheckExact(object)) {
      if (const auto small = small_value(object)) return narrow(*small, loading);
    } else if (!loading.convert) {
      return std::nullopt;
    }
    const auto wide = load_wide(object, loading);
    return wide ? narrow(*wide, loading) : std::nullopt;
  }

  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  static PyObject* wrap(Number value, PyObject*) {
    if constexpr (std::is_enum_v<Number>) {
      return wrap(static_cast<std::underlying_type_t<Number>>(value), nullptr);
    } else if constexpr (std::is_signed_v<Number>) {
      return checked(sizeof(Number) <= sizeof(long) ? PyLong_FromLong(static_cast<long>(value))
                                                    : PyLong_FromLongLong(value));
    } else {
      return checked(PyLong_FromUnsignedLongLong(value));
    }
  }

 private:
  static auto load_wide(PyObject* object, Loading& loading) {
    if constexpr (std::is_signed_v<Declared>) {
      return load_signed(object, loading, dtype_of<Declared>());
    } else {
      return load_unsigned(object, loading, dtype_of<Declared>());
    }
  }

  template <class Number>
  static constexpr const char* kName = name_of(dtype_of<Number>());

  template <class Wide>
  static std::optional<Value> narrow(Wide wide, Loading& loading) {
    if (holds<Declared>(wide) && holds<T>(wide)) return static_cast<T>(wide);
    loading.overflowed = holds<T>(wide) ? kName<Declared> : kName<T>;
    return std::nullopt;
  }

  template <class Number, class Wide>
  static bool holds(Wide wide) {
    if constexpr (std::is_floating_point_v<Number>) {
      return static_cast<long double>(static_cast<Number>(wide)) == static_cast<long double>(wide);
    } else {
      // The promotion lets it be a character type.
      return std::cmp_greater_equal(wide, +std::numeric_limits<Number>::min()) &&
             std::cmp_less_equal(wide, +std::numeric_limits<Number>::max());
    }
  }
};

template <class T>
struct Float {
  static_assert(!std::is_integral_v<T>, "The declaration says float, but C++ holds a whole number");
  using Value = T;

  template <class U>
    requires std::is_integral_v<U> || (std::is_floating_point_v<U> && sizeof(U) < sizeof(T))
  using As = Float<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (PyFloat_CheckExact(object)) return narrow(PyFloat_AS_DOUBLE(object), loading);
    if (!loading.convert) return std::nullopt;
    if (loading.by_dtype && !keeps_dtype(object, dtype_of<T>())) return loading.refuse_dtype();
    const auto wide = load_real(object, loading);
    return wide ? narrow(*wide, loading) : std::nullopt;
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  static PyObject* wrap(Number value, PyObject*) {
    return checked(PyFloat_FromDouble(static_cast<double>(value)));
  }

  static std::optional<Value> narrow(double wide, Loading& loading) {
    const auto value = static_cast<T>(wide);
    if (sizeof(T) >= sizeof(double) || !__builtin_isinf(value) || __builtin_isinf(wide)) return value;
    loading.overflowed = "float32";
    return std::nullopt;
  }
};

template <class T = void*>
struct Pointer {
  using Value = T;

  template <class U>
    requires std::is_pointer_v<U>
  using As = Pointer<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const auto address = Int<std::uintptr_t>::load(object, loading);
    return address ? std::optional(reinterpret_cast<T>(*address)) : std::nullopt;
  }
  static PyObject* wrap(const void* value, PyObject*) { return checked(PyLong_FromVoidPtr(const_cast<void*>(value))); }
};

}  // namespace cwrapxx
