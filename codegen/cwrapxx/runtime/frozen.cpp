#include "frozen.h"

#include "python_helpers.h"
#include "ties.h"

namespace cwrapxx {
namespace {

constexpr int kDeepestFrozen = 1000;

PyObject* freeze(Ref value, int depth);

void freeze_items(PyObject* sequence, int depth) {
  for (PyObject*& item : std::span(PySequence_Fast_ITEMS(sequence), static_cast<std::size_t>(Py_SIZE(sequence)))) {
    item = freeze(Ref(std::exchange(item, Py_NewRef(Py_None))), depth + 1);
    Py_DECREF(Py_None);
  }
}

void freeze_values(PyObject* dict, int depth) {
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
    Ref taken(Py_NewRef(value));
    check_status(PyDict_SetItem(dict, key, Py_None));
    check_status(PyDict_SetItem(dict, key, Ref(freeze(std::move(taken), depth + 1)).get()));
  }
}

// An array that shows C++'s own memory can be written to.
void freeze_array(PyObject* array) {
  if (is_export(Ref(checked(PyObject_GetAttrString(array, "base"))).get())) return;
  const Ref done(checked(PyObject_CallMethod(array, "setflags", "O", Py_False)));
}

PyObject* freeze(Ref value, int depth) {
  PyObject* object = value.get();
  // C++ holds any other, so a change to it takes effect.
  if (Py_REFCNT(object) != 1 || depth > kDeepestFrozen) return value.release();
  if (PyList_CheckExact(object) || PyTuple_CheckExact(object)) freeze_items(object, depth);
  if (PyDict_CheckExact(object)) freeze_values(object, depth);
  if (std::string_view(Py_TYPE(object)->tp_name) == "numpy.ndarray") freeze_array(object);
  const char* kind = PyList_CheckExact(object)   ? "FieldList"
                     : PyDict_CheckExact(object) ? "FieldDict"
                     : PySet_CheckExact(object)  ? "FieldSet"
                                                 : nullptr;
  return kind ? checked(PyObject_CallOneArg(python_helper(kind), object)) : value.release();
}

}  // namespace

PyObject* frozen(PyObject* value) { return freeze(Ref(value), 0); }

}  // namespace cwrapxx
