// References, errors and the state that converters share.
#pragma once

#include <Python.h>

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cwrapxx {

using Dispatcher = PyObject* (*)(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords);

// Throws the pending Python error, as a pybind11::error_already_set.
[[noreturn]] void throw_python_error();
[[noreturn]] void throw_error(PyObject* type, std::string_view message);

inline PyObject* checked(PyObject* object) {
  if (!object) throw_python_error();
  return object;
}

inline void check_status(int status) {
  if (status < 0) throw_python_error();
}

// Owns one reference. It needs the GIL to die.
class Ref {
 public:
  Ref() = default;
  explicit Ref(PyObject* owned) : object_(owned) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  ~Ref() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_ = nullptr;
};

// What a converter may accept, and why it last refused.
struct Loading {
  bool convert = true;
  const char* overflowed = nullptr;  // The type that a number didn't fit.
  PyTypeObject* misfit = nullptr;    // The type of the innermost item that a container refused.

  std::nullopt_t refuse_item(PyObject* item) {
    if (!misfit) misfit = Py_TYPE(item);
    return std::nullopt;
  }
  void forget_refusal() {
    overflowed = nullptr;
    misfit = nullptr;
  }
};

template <class Converter>
using ValueOf = typename Converter::Value;

template <class T, template <class...> class Template>
inline constexpr bool kIsA = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <class T, template <class...> class Template>
concept A = kIsA<std::remove_cvref_t<T>, Template>;

// A part of a `Whole&&`: moved where the whole is expiring, and otherwise const, so that it is copied.
template <class Whole, class Part>
decltype(auto) part_of(Part& part) {
  if constexpr (std::is_lvalue_reference_v<Whole>) {
    return std::as_const(part);
  } else {
    return std::move(part);
  }
}

}  // namespace cwrapxx
