#include "buffers.h"

#include "errors.h"
#include "gil.h"

namespace cwrapxx {
namespace {

// What a view points to, until it is released.
struct ViewStorage {
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
  std::vector<char> snapshot;
};

bool has(int flags, int wanted) { return (flags & wanted) == wanted; }

void make_row_major(Py_buffer& view) {
  PyBuffer_FillContiguousStrides(view.ndim, view.shape, view.strides, static_cast<int>(view.itemsize), 'C');
}

void check_request(const Py_buffer& view, int flags) {
  if (has(flags, PyBUF_WRITABLE) && view.readonly) throw_error(PyExc_BufferError, "the buffer is read-only");
  const char order = has(flags, PyBUF_F_CONTIGUOUS)                                 ? 'F'
                     : has(flags, PyBUF_ANY_CONTIGUOUS)                             ? 'A'
                     : has(flags, PyBUF_C_CONTIGUOUS) || !has(flags, PyBUF_STRIDES) ? 'C'
                                                                                    : '\0';
  if (order && !PyBuffer_IsContiguous(const_cast<Py_buffer*>(&view), order)) {
    throw_error(PyExc_BufferError, "the buffer is not contiguous");
  }
}

}  // namespace

Buffer::Buffer(PyObject* exporter, int flags) {
  auto view = std::make_unique<Py_buffer>();
  check_status(PyObject_GetBuffer(exporter, view.get(), flags));
  view_.reset(view.release());
}

void Buffer::Release::operator()(Py_buffer* view) const {
  HeldGil gil;
  PyBuffer_Release(view);
  delete view;
}

int fill_view(PyObject* self, Py_buffer* view, int flags, Exporter exporter) try {
  *view = {};
  Export source = exporter(self);
  auto storage = std::make_unique<ViewStorage>();
  storage->shape = std::move(source.shape);
  storage->strides = std::move(source.strides);
  const bool row_major = storage->strides.empty();
  storage->strides.resize(storage->shape.size());
  for (Py_ssize_t& stride : storage->strides) stride *= source.item_size;

  view->buf = source.data;
  view->len = view->itemsize = source.item_size;
  for (const Py_ssize_t size : storage->shape) {
    if (size < 0) throw_error(PyExc_BufferError, "the buffer has a negative size");
    view->len *= size;
  }
  view->readonly = source.readonly || source.copy;
  view->ndim = static_cast<int>(storage->shape.size());
  view->format = const_cast<char*>(source.format);
  view->shape = storage->shape.data();
  view->strides = storage->strides.data();
  if (row_major) make_row_major(*view);
  if (source.copy || view->len == 0) {
    storage->snapshot.resize(static_cast<std::size_t>(view->len) + 1);  // Never null, even when empty.
    if (view->len > 0) check_status(PyBuffer_ToContiguous(storage->snapshot.data(), view, view->len, 'C'));
    view->buf = storage->snapshot.data();
    make_row_major(*view);
  }

  check_request(*view, flags);
  if (!has(flags, PyBUF_FORMAT)) view->format = nullptr;
  if (!has(flags, PyBUF_STRIDES)) view->strides = nullptr;
  if (!has(flags, PyBUF_ND)) {
    view->shape = nullptr;
    view->ndim = 1;
  }
  view->internal = storage.release();
  view->obj = Py_NewRef(self);
  return 0;
} catch (...) {
  raise_current();
  return -1;
}

void release_view(PyObject*, Py_buffer* view) { delete static_cast<ViewStorage*>(view->internal); }

}  // namespace cwrapxx
