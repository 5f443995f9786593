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

std::optional<DType> dtype_of_scalar(PyObject* object) {
  std::string_view name = Py_TYPE(object)->tp_name;
  if (!name.starts_with("numpy.")) return std::nullopt;
  name.remove_prefix(6);
  if (name == "longlong") return dtype_of<long long>();
  if (name == "ulonglong") return dtype_of<unsigned long long>();
  for (const auto& [dtype, known] : kDTypeNames) {
    if (name == known) return dtype;
  }
  return std::nullopt;
}

Ref as_int(PyObject* object) {
  if (const auto truth = load_foreign_bool(object)) return Ref(checked(PyLong_FromLong(*truth)));
  return PyIndex_Check(object) && !has_length(object) ? Ref(checked(PyNumber_Index(object))) : Ref();
}

}  // namespace

bool keeps_dtype(PyObject* object, DType target) {
  const auto dtype = dtype_of_scalar(object);
  if (!dtype || dtype->kind == DType::kBool) return true;
  return dtype->is_whole() == target.is_whole() && widens_to(*dtype, target);
}

std::optional<bool> load_foreign_bool(PyObject* object) {
  const std::string_view type = Py_TYPE(object)->tp_name;
  if (type != "numpy.bool" && type != "numpy.bool_") return std::nullopt;
  return PyObject_IsTrue(object) == 1;
}

std::optional<std::int64_t> load_signed(PyObject* object, Loading& loading, DType declared) {
  if (loading.by_dtype && !keeps_dtype(object, declared)) return loading.refuse_dtype();
  const Ref number = as_int(object);
  if (!number) return std::nullopt;
  return unless_overflowed<std::int64_t>(PyLong_AsLongLong(number.get()), loading, name_of(declared));
}

std::optional<std::uint64_t> load_unsigned(PyObject* object, Loading& loading, DType declared) {
  if (loading.by_dtype && !keeps_dtype(object, declared)) return loading.refuse_dtype();
  const Ref number = as_int(object);
  if (!number) return std::nullopt;
  return unless_overflowed<std::uint64_t>(PyLong_AsUnsignedLongLong(number.get()), loading, name_of(declared));
}

std::optional<double> load_real(PyObject* object, Loading& loading) {
  const PyNumberMethods* number = Py_TYPE(object)->tp_as_number;
  if (!number || !(number->nb_float || number->nb_index) || has_length(object)) return std::nullopt;
  if (std::string_view(Py_TYPE(object)->tp_name).starts_with("numpy.c")) return std::nullopt;  // The complex types.
  return unless_overflowed(PyFloat_AsDouble(object), loading, "float");
}

std::optional<Py_complex> load_complex(PyObject* object, Loading& loading) {
  const auto dtype = dtype_of_scalar(object);
  if (!PyComplex_Check(object) && !(dtype && dtype->kind == DType::kComplex)) {
    const auto real = load_real(object, loading);
    return real ? std::optional(Py_complex{*real, 0}) : std::nullopt;
  }
  const Py_complex parts = PyComplex_AsCComplex(object);
  if (parts.real == -1 && PyErr_Occurred()) throw_python_error();
  return parts;
}

}  // namespace cwrapxx
