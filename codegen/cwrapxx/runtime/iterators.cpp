#include "iterators.h"

#include "errors.h"
#include "ties.h"

namespace cwrapxx {
namespace {

struct IteratorObject {
  PyObject base;
  Cursor* cursor;  // Null once it has ended.
  PyObject* owner;
};

PyObject* next_item(PyObject* object) try {
  auto* iterator = reinterpret_cast<IteratorObject*>(object);
  if (iterator->cursor && iterator->owner) require_unexpired(iterator->owner);
  // Out of the object while it runs, so that an error ends the iteration and a nested step finds nothing to disturb.
  std::unique_ptr<Cursor> cursor(std::exchange(iterator->cursor, nullptr));
  PyObject* item = cursor ? cursor->next(iterator->owner) : nullptr;
  if (item) iterator->cursor = cursor.release();
  return item;
} catch (...) {
  return raise_current();
}

void free_iterator(PyObject* object) {
  auto* iterator = reinterpret_cast<IteratorObject*>(object);
  PyTypeObject* type = Py_TYPE(object);
  PyObject_GC_UnTrack(object);
  delete iterator->cursor;
  Py_XDECREF(iterator->owner);
  type->tp_free(object);
  Py_DECREF(type);
}

int visit_iterator(PyObject* object, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(object));
  Py_VISIT(reinterpret_cast<IteratorObject*>(object)->owner);
  return 0;
}

PyTypeObject* iterator_type() {
  static PyType_Slot slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                {Py_tp_iternext, reinterpret_cast<void*>(next_item)},
                                {Py_tp_dealloc, reinterpret_cast<void*>(free_iterator)},
                                {Py_tp_traverse, reinterpret_cast<void*>(visit_iterator)},
                                {0, nullptr}};
  static PyType_Spec spec = {"cwrapxx.iterator", sizeof(IteratorObject), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  static PyObject* type = nullptr;
  if (!type) type = checked(PyType_FromSpec(&spec));
  return reinterpret_cast<PyTypeObject*>(type);
}

}  // namespace

PyObject* make_iterator(std::unique_ptr<Cursor> cursor, PyObject* owner) {
  Ref link = owner ? borrow_from(owner) : Ref();
  PyObject* object = checked(PyType_GenericAlloc(iterator_type(), 0));
  auto* iterator = reinterpret_cast<IteratorObject*>(object);
  iterator->cursor = cursor.release();
  iterator->owner = link.release();
  return object;
}

}  // namespace cwrapxx
