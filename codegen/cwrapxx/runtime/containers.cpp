#include "containers.h"

namespace cwrapxx {

Ref items_of(PyObject* object, Kind kind, bool convert) {
  if (kind == Kind::kSet) return PyAnySet_Check(object) ? Ref(checked(PySequence_List(object))) : Ref();
  if (PyTuple_Check(object)) return kind == Kind::kTuple || convert ? Ref(Py_NewRef(object)) : Ref();
  if (PyList_Check(object)) return kind == Kind::kList || convert ? Ref(Py_NewRef(object)) : Ref();
  if (!convert || kind == Kind::kTuple || !PySequence_Check(object)) return {};
  if (PyUnicode_Check(object) || PyBytes_Check(object) || PyByteArray_Check(object)) return {};
  if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING)) return {};
  if (PySequence_Size(object) < 0) {  // An array of no dimensions, or something that may never end.
    if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw_python_error();
    PyErr_Clear();
    return {};
  }
  return Ref(checked(PySequence_List(object)));
}

Ref dict_of(PyObject* object, bool convert) {
  if (PyDict_CheckExact(object)) return Ref(Py_NewRef(object));
  if (!PyDict_Check(object) && !(convert && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING))) return {};
  Ref dict(checked(PyDict_New()));
  check_status(PyDict_Update(dict.get(), object));
  return dict;
}

PyObject* list_as(Ref list, Kind kind) {
  if (kind == Kind::kList) return list.release();
  return checked(kind == Kind::kTuple ? PyList_AsTuple(list.get()) : PySet_New(list.get()));
}

}  // namespace cwrapxx
