// Converters for text and bytes.
#pragma once

#include <string>

#include "base.h"

namespace cwrapxx {

std::string_view utf8_of(PyObject* text);
const char* terminated(std::string_view text);
const char* not_null(const char* text);

// A Python object's characters, copied or (as a view or a C string) lent for the length of the call.
template <class T>
T characters_as(std::string_view characters) {
  if constexpr (std::is_pointer_v<T>) {
    return terminated(characters);
  } else if constexpr (std::is_constructible_v<T, const char*, std::size_t>) {
    return T(characters.data(), characters.size());
  } else {
    return T(characters.begin(), characters.end());
  }
}

template <class T = std::string>
struct Str {
  using Value = T;

  static std::optional<Value> load(PyObject* object, Loading&) {
    if (!PyUnicode_Check(object)) return std::nullopt;
    return characters_as<T>(utf8_of(object));
  }
  static PyObject* wrap(std::string_view text, PyObject*) {
    return checked(PyUnicode_FromStringAndSize(text.empty() ? "" : text.data(), std::ssize(text)));
  }
  static PyObject* wrap(const char* text, PyObject*) { return checked(PyUnicode_FromString(not_null(text))); }
};

template <class T = std::string>
struct Bytes {
  using Value = T;

  static std::optional<Value> load(PyObject* object, Loading&) {
    if (!PyBytes_Check(object)) return std::nullopt;
    return characters_as<T>({PyBytes_AS_STRING(object), static_cast<std::size_t>(PyBytes_GET_SIZE(object))});
  }
  template <class Range>
    requires(sizeof(* std::data(std::declval<const Range&>())) == 1)
  static PyObject* wrap(const Range& bytes, PyObject*) {
    return checked(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(std::data(bytes)), std::ssize(bytes)));
  }
};

}  // namespace cwrapxx
