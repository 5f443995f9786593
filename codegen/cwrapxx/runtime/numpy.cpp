// Creates NumPy arrays through NumPy's C API. That is a table of functions whose places never change, so building needs
// no NumPy. No other file knows it, and none of NumPy's structs is read.
#include "ndarrays.h"

namespace cwrapxx {
namespace {

struct NumPy {
  PyTypeObject* array_type;
  PyObject* (*new_from_descr)(PyTypeObject*, PyObject* dtype, int rank, const Py_ssize_t* shape,
                              const Py_ssize_t* strides, void* data, int flags, PyObject*);
  int (*set_base_object)(PyObject* array, PyObject* base);
  PyObject* dtypes[std::size(kDTypeNames)];
};

NumPy import_numpy() {
  const Ref numpy(checked(PyImport_ImportModule("numpy")));
  const Ref version(checked(PyObject_GetAttrString(numpy.get(), "__version__")));
  const bool is_first = PyUnicode_ReadChar(version.get(), 0) == '1';
  const Ref core(checked(PyImport_ImportModule(is_first ? "numpy.core.multiarray" : "numpy._core.multiarray")));
  const Ref capsule(checked(PyObject_GetAttrString(core.get(), "_ARRAY_API")));
  auto** table = static_cast<void**>(PyCapsule_GetPointer(capsule.get(), nullptr));
  if (!table) throw_python_error();

  constexpr unsigned kAbiOfNumPy1 = 0x01000009, kAbiOfNumPy2 = 0x02000000;
  const unsigned abi = reinterpret_cast<unsigned (*)()>(table[0])();
  const Ref array_type(checked(PyObject_GetAttrString(numpy.get(), "ndarray")));
  if ((abi != kAbiOfNumPy1 && abi != kAbiOfNumPy2) || table[2] != array_type.get()) {
    throw_error(PyExc_ImportError, "this extension knows the C API of NumPy 1 and 2; build it with a newer cwrapxx");
  }
  NumPy api{static_cast<PyTypeObject*>(table[2]),
            reinterpret_cast<decltype(NumPy::new_from_descr)>(table[94]),
            reinterpret_cast<decltype(NumPy::set_base_object)>(table[282]),
            {}};
  for (std::size_t index = 0; index < std::size(kDTypeNames); ++index) {
    api.dtypes[index] = checked(PyObject_CallMethod(numpy.get(), "dtype", "s", kDTypeNames[index].second));
  }
  return api;
}

}  // namespace

PyObject* new_ndarray(DType dtype, void* data, const Layout& layout, bool writable, Ref base) {
  static NumPy numpy = {};  // Importing may release the GIL, which the guard of a static must not span.
  if (!numpy.array_type) numpy = import_numpy();
  std::size_t index = 0;
  while (kDTypeNames[index].first != dtype) ++index;
  Py_ssize_t strides[kMostAxes];
  for (std::size_t axis = 0; axis < layout.shape.rank; ++axis) strides[axis] = layout.strides[axis] * dtype.size;
  alignas(16) static char no_numbers[16];  // Given no data, NumPy would allocate.
  constexpr int kWriteable = 0x400;
  Ref array(checked(numpy.new_from_descr(numpy.array_type, Py_NewRef(numpy.dtypes[index]),
                                         static_cast<int>(layout.shape.rank), layout.shape.sizes.data(), strides,
                                         data ? data : no_numbers, writable ? kWriteable : 0, nullptr)));
  check_status(numpy.set_base_object(array.get(), base.release()));
  return array.release();
}

}  // namespace cwrapxx
