#include "errors.h"

#include <algorithm>
#include <vector>

#include "gil.h"
#include "internals.h"

namespace cwrapxx {
namespace {

std::vector<Translation> translations;  // Derived classes come before their bases.

void apply_translations(std::exception_ptr thrown) {
  for (const Translation& translation : translations) {
    if (const auto message = translation.message_of(thrown)) return set_error(translation.type, *message);
  }
  std::rethrow_exception(thrown);
}

template <class... Errors>
bool is_any_of(const std::exception& error) {
  return (... || dynamic_cast<const Errors*>(&error));
}

// The class that pybind11 raises for a standard exception.
PyObject* standard_type(const std::exception& error) {
  if (is_any_of<std::out_of_range, py::index_error>(error)) return PyExc_IndexError;
  if (is_any_of<std::overflow_error>(error)) return PyExc_OverflowError;
  if (is_any_of<py::key_error>(error)) return PyExc_KeyError;
  if (is_any_of<py::type_error>(error)) return PyExc_TypeError;
  if (is_any_of<std::invalid_argument, std::domain_error, std::length_error, std::range_error, py::value_error>(
          error)) {
    return PyExc_ValueError;
  }
  return PyExc_RuntimeError;
}

// pybind11 decodes messages strictly. Depending on Python's version, that drops the message or replaces the error.
void restore_undecodable_message(const std::exception& error) {
  py::error_already_set raised;
  const bool undecodable = !Ref(PyUnicode_FromString(error.what()));
  PyErr_Clear();
  if (undecodable && raised.matches(PyExc_UnicodeDecodeError)) return set_error(standard_type(error), error.what());
  if (undecodable && py::len(raised.value().attr("args")) == 0) return set_error(raised.type().ptr(), error.what());
  raised.restore();
}

}  // namespace

void set_error(PyObject* type, std::string_view message) {
  const Ref text(PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "backslashreplace"));
  if (text) PyErr_SetObject(type, text.get());
}

void throw_python_error() { throw py::error_already_set(); }

void throw_error(PyObject* type, std::string_view message) {
  set_error(type, message);
  throw_python_error();
}

PyObject* raise_current() {
  try {
    throw;
#ifdef __GLIBCXX__
  } catch (abi::__forced_unwind&) {
    park_thread();
#endif
  } catch (py::error_already_set& error) {
    // Unlike restore(), this may be done twice, as it is when C++ stores an error and throws it again.
    PyErr_Restore(error.type().inc_ref().ptr(), error.value().inc_ref().ptr(), error.trace().inc_ref().ptr());
  } catch (const std::exception& error) {
    internals::run_translators();
    if (PyErr_Occurred()) restore_undecodable_message(error);
  } catch (...) {
    internals::run_translators();
  }
  return nullptr;
}

void add_translation(const Translation& translation) {
  if (translations.empty()) py::register_local_exception_translator(apply_translations);
  const auto is_base = [&](const Translation& other) { return other.is_base_of(translation); };
  translations.insert(std::find_if(translations.begin(), translations.end(), is_base), translation);
}

}  // namespace cwrapxx
