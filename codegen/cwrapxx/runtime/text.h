// Converters for text and bytes.
#pragma once

#include <string>

#include "base.h"

namespace cwrapxx {

std::string_view utf8_of(PyObject* text);
const char* terminated(std::string_view text);
const char* not_null(const char* text);
char only_character(std::string_view text);

template <class T>
concept Characters =
    std::is_same_v<T, char> || std::is_same_v<T, const char*> || std::is_constructible_v<T, const char*, std::size_t> ||
    std::is_constructible_v<T, const char*, const char*>;

// Without an allocator, a type is taken to point to the characters and not to copy them.
template <class T>
concept OwnsCharacters = requires { typename T::allocator_type; };

template <class T>
T characters_as(PyObject* object, std::string_view characters, Loading& loading) {
  if constexpr (!OwnsCharacters<T>) loading.view(object);
  if constexpr (std::is_pointer_v<T>) {
    return terminated(characters);
  } else if constexpr (std::is_same_v<T, char>) {
    return only_character(characters);
  } else if constexpr (std::is_constructible_v<T, const char*, std::size_t>) {
    return T(characters.data(), characters.size());
  } else {
    return T(characters.begin(), characters.end());
  }
}

template <class T = std::string>
struct Str {
  using Value = T;
  static constexpr bool kViews = !OwnsCharacters<T>;
  static constexpr bool kIsText = true;

  template <Characters U>
  using As = Str<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (!PyUnicode_Check(object)) return std::nullopt;
    return characters_as<T>(object, utf8_of(object), loading);
  }
  template <class Text>
    requires(!std::is_convertible_v<const Text&, std::string_view>) &&
            requires(const Text& text) { std::string_view(text.data(), text.size()); }
  static PyObject* wrap(const Text& text, PyObject*) {
    return wrap(std::string_view(text.data(), text.size()), nullptr);
  }
  static PyObject* wrap(std::string_view text, PyObject*) {
    return checked(PyUnicode_FromStringAndSize(text.empty() ? "" : text.data(), std::ssize(text)));
  }
  static PyObject* wrap(std::same_as<char> auto character, PyObject*) {
    return wrap(std::string_view(&character, 1), nullptr);
  }
  static PyObject* wrap(const char* text, PyObject*) { return checked(PyUnicode_FromString(not_null(text))); }
};

template <class T = std::string>
struct Bytes {
  using Value = T;
  static constexpr bool kViews = !OwnsCharacters<T>;
  static constexpr bool kIsText = true;

  template <Characters U>
  using As = Bytes<U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (!PyBytes_Check(object)) return std::nullopt;
    const auto size = static_cast<std::size_t>(PyBytes_GET_SIZE(object));
    return characters_as<T>(object, {PyBytes_AS_STRING(object), size}, loading);
  }
  template <class Range>
    requires(sizeof(* std::data(std::declval<const Range&>())) == 1)
  static PyObject* wrap(const Range& bytes, PyObject*) {
    return checked(PyBytes_FromStringAndSize(reinterpret_cast<const char*>(std::data(bytes)), std::ssize(bytes)));
  }
};

}  // namespace cwrapxx
