// C++ exceptions as Python exceptions.
#pragma once

#include <exception>
#include <string>

#include "base.h"

namespace cwrapxx {

// Sets the Python error. Bytes of the message that aren't UTF-8 appear as escapes.
void set_error(PyObject* type, std::string_view message);

// Call inside a catch block. Sets the Python error for the exception in flight, and returns null.
[[gnu::cold]] PyObject* raise_current();

struct Translation {
  PyObject* type;
  std::optional<std::string> (*message_of)(const std::exception_ptr&);
  // Throwing a null pointer and catching it tells whether one class derives from another.
  void (*throw_pointer)();
  bool (*is_base_of)(const Translation&);
};

void add_translation(const Translation& translation);

template <class Error, class Describe>
void translate(PyObject* type, Describe) {
  const auto message_of = [](const std::exception_ptr& thrown) -> std::optional<std::string> {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      return std::string(Describe()(error));
    } catch (...) {
      return std::nullopt;
    }
  };
  const auto is_base_of = [](const Translation& other) {
    try {
      other.throw_pointer();
    } catch (const Error*) {
      return true;
    } catch (...) {
    }
    return false;
  };
  add_translation({type, message_of, [] { throw static_cast<const Error*>(nullptr); }, is_base_of});
}

}  // namespace cwrapxx
