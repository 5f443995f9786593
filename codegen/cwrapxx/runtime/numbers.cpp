#include "numbers.h"

namespace cwrapxx {
namespace {

// Arrays offer __index__ and __float__ too, and NumPy's strings offer the latter, but none is a number.
bool has_length(PyObject* object) {
  const PySequenceMethods* sequence = Py_TYPE(object)->tp_as_sequence;
  return sequence && sequence->sq_length && !PyLong_Check(object);
}

template <class Number>
std::optional<Number> unless_overflowed(Number value, Loading& loading, const char* type_name) {
  if (value != static_cast<Number>(-1) || !PyErr_Occurred()) return value;
  if (!PyErr_ExceptionMatches(PyExc_OverflowError)) throw_python_error();
  PyErr_Clear();
  loading.overflowed = type_name;
  return std::nullopt;
}

Ref as_int(PyObject* object) {
  return PyIndex_Check(object) && !has_length(object) ? Ref(checked(PyNumber_Index(object))) : Ref();
}

}  // namespace

std::optional<bool> load_foreign_bool(PyObject* object) {
  const std::string_view type = Py_TYPE(object)->tp_name;
  if (type != "numpy.bool" && type != "numpy.bool_") return std::nullopt;
  return PyObject_IsTrue(object) == 1;
}

std::optional<std::int64_t> load_signed(PyObject* object, Loading& loading, const char* type_name) {
  const Ref number = as_int(object);
  if (!number) return std::nullopt;
  return unless_overflowed<std::int64_t>(PyLong_AsLongLong(number.get()), loading, type_name);
}

std::optional<std::uint64_t> load_unsigned(PyObject* object, Loading& loading, const char* type_name) {
  const Ref number = as_int(object);
  if (!number) return std::nullopt;
  return unless_overflowed<std::uint64_t>(PyLong_AsUnsignedLongLong(number.get()), loading, type_name);
}

std::optional<double> load_real(PyObject* object, Loading& loading) {
  const PyNumberMethods* number = Py_TYPE(object)->tp_as_number;
  if (!number || !(number->nb_float || number->nb_index) || has_length(object)) return std::nullopt;
  if (std::string_view(Py_TYPE(object)->tp_name).starts_with("numpy.c")) return std::nullopt;  // The complex types.
  return unless_overflowed(PyFloat_AsDouble(object), loading, "float");
}

}  // namespace cwrapxx
