// The converter for complex numbers.
#pragma once

#include <complex>

#include "numbers.h"

namespace cwrapxx {

template <class T = std::complex<double>>
struct Complex {
  using Value = T;
  using Part = Float<typename T::value_type>;

  template <Specializes<std::complex> U>
  using As = Complex<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (!loading.convert && !PyComplex_CheckExact(object)) return std::nullopt;
    if (loading.by_dtype && !keeps_dtype(object, dtype_of<T>())) return loading.refuse_dtype();
    const auto parts = load_complex(object, loading);
    if (!parts) return std::nullopt;
    const auto real = Part::narrow(parts->real, loading), imaginary = Part::narrow(parts->imag, loading);
    return real && imaginary ? std::optional(Value(*real, *imaginary)) : std::nullopt;
  }

  template <class Number>
  static PyObject* wrap(std::complex<Number> value, PyObject*) {
    return checked(PyComplex_FromDoubles(static_cast<double>(value.real()), static_cast<double>(value.imag())));
  }
};

}  // namespace cwrapxx
