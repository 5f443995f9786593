// Finds the memory of a Python array, through the buffer protocol or DLPack.
#include <string>

#include "ndarrays.h"

namespace cwrapxx {
namespace {

struct ArraySource {
  Layout& in_bytes;
  char* data = nullptr;
  DType dtype = {DType::kComplex, 0};  // Of no size where it isn't numbers that we know.
  std::string other_dtype = {};
  bool is_swapped = false;
  bool is_read_only = false;

  std::string describe_dtype() const { return dtype.size > 0 ? name_of(dtype) : other_dtype; }
};

// The structs of DLPack 1, a published standard.
struct DLTensor {
  void* data;
  std::int32_t device_type, device_id;
  std::int32_t ndim;
  std::uint8_t code, bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  std::int64_t* strides;
  std::uint64_t byte_offset;
};
struct DLVersionedTensor {
  std::uint32_t major, minor;
  void* context;
  void (*deleter)(void*);
  std::uint64_t flags;
  DLTensor tensor;
};

bool check_rank(std::ptrdiff_t rank, Loading& loading) {
  if (std::cmp_less_equal(rank, kMostAxes)) return true;
  loading.explain(PyExc_TypeError, "has " + std::to_string(rank) + " dimensions, and 8 is the most");
  return false;
}

struct OpenBuffer {
  OpenBuffer() { view.obj = nullptr; }
  Py_buffer view;
  ~OpenBuffer() { PyBuffer_Release(&view); }
};

bool open_buffer(PyObject* object, Loading& loading, ArraySource& source) {
  // An exporter that needs no release, as NumPy's doesn't, keeps its memory in place while it has references.
  OpenBuffer brief;
  const bool needs_release = Py_TYPE(object)->tp_as_buffer->bf_releasebuffer != nullptr;
  Py_buffer& view = needs_release ? loading.held->make<OpenBuffer>().view : brief.view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) {
    if (!PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_BufferError)) throw_python_error();
    PyErr_Clear();
    return false;
  }
  if (!needs_release) loading.held->add(view.obj ? view.obj : object);
  if (!check_rank(view.ndim, loading)) return false;
  source.data = static_cast<char*>(view.buf);
  source.is_read_only = view.readonly != 0;
  source.in_bytes.shape.rank = static_cast<std::size_t>(view.ndim);
  for (std::size_t axis = 0; axis < source.in_bytes.shape.rank; ++axis) {
    source.in_bytes.shape.sizes[axis] = view.shape[axis];
    source.in_bytes.strides[axis] = view.strides ? view.strides[axis] : 0;
  }
  if (!view.strides) {
    PyBuffer_FillContiguousStrides(view.ndim, view.shape, source.in_bytes.strides.data(),
                                   static_cast<int>(view.itemsize), 'C');
  }
  if (const auto format = format_in(view)) {
    source.dtype = format->dtype;
    source.is_swapped = format->is_swapped && format->dtype.size > 1;
  } else {
    source.other_dtype = std::string("the format '") + view.format + "'";
  }
  return true;
}

bool says(PyObject* object, const char* method) {
  return PyObject_HasAttrString(object, method) &&
         Ref(checked(PyObject_CallMethod(object, method, nullptr))).get() == Py_True;
}

Ref export_capsule(PyObject* object) {
  const Ref method(checked(PyObject_GetAttrString(object, "__dlpack__")));
  const Ref nothing(checked(PyTuple_New(0)));
  const Ref keywords(checked(Py_BuildValue("{s(ii)}", "max_version", 1, 0)));
  if (Ref capsule{PyObject_Call(method.get(), nothing.get(), keywords.get())}) return capsule;
  if (!PyErr_ExceptionMatches(PyExc_TypeError)) throw_python_error();
  PyErr_Clear();  // The standard's way to meet a producer from before version 1.
  return Ref(checked(PyObject_CallNoArgs(method.get())));
}

void read_dtype(const DLTensor& tensor, ArraySource& source) {
  constexpr std::pair<int, DType::Kind> kKinds[] = {
      {0, DType::kSigned}, {1, DType::kUnsigned}, {2, DType::kReal}, {5, DType::kComplex}, {6, DType::kBool}};
  source.other_dtype = tensor.code == 4 ? "bfloat16" : "DLPack's type " + std::to_string(tensor.code);
  for (const auto& [code, kind] : kKinds) {
    if (tensor.code == code && tensor.lanes == 1 && tensor.bits % 8 == 0) source.dtype = {kind, tensor.bits / 8};
  }
}

bool open_dlpack(PyObject* object, bool writable, Loading& loading, ArraySource& source) {
  // torch negates or conjugates some views only as they are read, and DLPack can't say so.
  Ref resolved(Py_NewRef(object));
  for (const auto& [question, remedy] : {std::pair("is_conj", "resolve_conj"), std::pair("is_neg", "resolve_neg")}) {
    if (says(resolved.get(), question)) resolved = Ref(checked(PyObject_CallMethod(resolved.get(), remedy, nullptr)));
  }
  // The capsule is not consumed, so its own destructor ends the loan.
  const Ref capsule = export_capsule(resolved.get());
  loading.held->add(capsule.get());
  source.is_read_only = resolved.get() != object;
  const DLTensor* tensor = nullptr;
  if (PyCapsule_IsValid(capsule.get(), "dltensor_versioned")) {
    const auto* versioned = static_cast<DLVersionedTensor*>(PyCapsule_GetPointer(capsule.get(), "dltensor_versioned"));
    if (versioned->major != 1) throw_error(PyExc_BufferError, "the array has an unknown version of DLPack");
    constexpr std::uint64_t kReadOnly = 1, kCopied = 2;
    source.is_read_only = source.is_read_only || (writable && (versioned->flags & (kReadOnly | kCopied)) != 0);
    tensor = &versioned->tensor;
  } else if (!(tensor = static_cast<DLTensor*>(PyCapsule_GetPointer(capsule.get(), "dltensor")))) {
    throw_python_error();
  }
  constexpr int kCpu = 1, kPinned = 3;
  if (tensor->device_type != kCpu && tensor->device_type != kPinned) {
    loading.explain(PyExc_TypeError, "must be in the CPU's memory");
    return false;
  }
  if (!check_rank(tensor->ndim, loading)) return false;
  read_dtype(*tensor, source);
  source.data = static_cast<char*>(tensor->data) + tensor->byte_offset;
  Shape shape;
  shape.rank = static_cast<std::size_t>(tensor->ndim);
  std::copy_n(tensor->shape, tensor->ndim, shape.sizes.begin());
  source.in_bytes = Layout::dense(shape, Order::kC);
  if (tensor->strides) std::copy_n(tensor->strides, tensor->ndim, source.in_bytes.strides.begin());
  for (std::ptrdiff_t& stride : source.in_bytes.strides) stride *= tensor->bits / 8;
  return true;
}

bool open_array(PyObject* object, bool writable, Loading& loading, ArraySource& source) {
  if (PyObject_CheckBuffer(object)) return open_buffer(object, loading, source);
  if (object == Py_None || !PyObject_HasAttrString(reinterpret_cast<PyObject*>(Py_TYPE(object)), "__dlpack__"))
    return false;
  return open_dlpack(object, writable, loading, source);
}

}  // namespace
}  // namespace cwrapxx
