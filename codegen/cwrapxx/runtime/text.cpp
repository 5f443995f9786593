#include "text.h"

namespace cwrapxx {

std::string_view utf8_of(PyObject* text) {
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text, &size);
  if (!data) throw_python_error();
  return {data, static_cast<std::size_t>(size)};
}

const char* terminated(std::string_view text) {
  if (text.find('\0') != text.npos) throw_error(PyExc_ValueError, "embedded null character");
  return text.data();
}

const char* not_null(const char* text) {
  if (!text) throw_error(PyExc_RuntimeError, "C++ gave a null pointer for a str; declare the type as str | None");
  return text;
}

char only_character(std::string_view text) {
  if (text.size() != 1) throw_error(PyExc_ValueError, "a C++ char takes exactly one ASCII character");
  return text.front();
}

}  // namespace cwrapxx
