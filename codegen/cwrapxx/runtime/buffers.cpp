#include "buffers.h"

#include <bit>
#include <string>

#include "errors.h"
#include "gil.h"
#include "ties.h"

namespace cwrapxx {
namespace {

// What a view points to, until it is released.
struct ViewStorage {
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides;
  std::vector<char> snapshot;
  Ref pin;
};

std::optional<DType::Kind> kind_of(char code) {
  // clang-format off
  switch (code) {
    case '?': return DType::kBool;
    case 'B': case 'H': case 'I': case 'L': case 'Q': case 'N': case 'c': return DType::kUnsigned;
    case 'b': case 'h': case 'i': case 'l': case 'q': case 'n': return DType::kSigned;
    case 'e': case 'f': case 'd': return DType::kReal;
    case 'F': case 'D': return DType::kComplex;
    default: return std::nullopt;
  }
  // clang-format on
}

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

std::optional<Format> format_in(const Py_buffer& view) {
  const char* code = view.format ? view.format : "B";
  const bool is_big = *code == '>' || *code == '!', is_little = *code == '<';
  if (is_big || is_little || *code == '@' || *code == '=') ++code;
  const bool is_swapped = std::endian::native == std::endian::little ? is_big : is_little;
  const bool is_complex = *code == 'Z';
  if (is_complex) ++code;
  const auto kind = code[0] && !code[1] ? kind_of(code[0]) : std::nullopt;
  if (!kind) return std::nullopt;
  return Format{{is_complex ? DType::kComplex : *kind, static_cast<int>(view.itemsize)}, is_swapped};
}

std::span<const char> footprint(const void* data, std::size_t item_size, std::span<const Py_ssize_t> shape,
                                const Py_ssize_t* strides) {
  const char* begin = static_cast<const char*>(data);
  const char* last = begin;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0) return {};
    (strides[axis] < 0 ? begin : last) += strides[axis] * (shape[axis] - 1);
  }
  return {begin, last + item_size};
}

void Buffer::require_items(std::optional<DType> dtype, std::size_t item_size, std::size_t alignment) const {
  const auto refuse = [](const std::string& reason) {
    HeldGil gil;
    throw_error(PyExc_TypeError, "the buffer " + reason);
  };
  if (!PyBuffer_IsContiguous(view_.get(), 'C')) refuse("is not contiguous");
  if (item_size == 1) return;
  const auto format = format_in(*view_);
  // An array of uint8 holds numbers, where `bytes` could hold anything.
  const bool is_array = view_->obj && std::string_view(Py_TYPE(view_->obj)->tp_name).starts_with("numpy.");
  const bool is_raw = view_->itemsize == 1 && !(is_array && dtype);
  const bool fits = dtype ? format && format->dtype == *dtype && !format->is_swapped
                          : static_cast<std::size_t>(view_->itemsize) == item_size || !format;
  if (!is_raw && !fits) {
    const std::string found = format && !format->is_swapped ? name_of(format->dtype) : view_->format;
    refuse("holds " + found + ", not " +
           (dtype ? name_of(*dtype) : "items of " + std::to_string(item_size) + " bytes"));
  }
  if (size() % item_size != 0)
    refuse("doesn't hold a whole number of items of " + std::to_string(item_size) + " bytes");
  if (size() > 0 && reinterpret_cast<std::uintptr_t>(data()) % alignment != 0) refuse("is not aligned for its items");
}

void Buffer::require_writable() const {
  if (!view_->readonly) return;
  HeldGil gil;
  throw_error(PyExc_TypeError, "the buffer is read-only, and C++ could write to it");
}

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
  source.copy = source.copy || is_lent(self);  // A view could outlive the loan.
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
  view->readonly = source.readonly || source.copy || is_read_only(self);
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
  } else {
    const auto item_size = static_cast<std::size_t>(view->itemsize);
    storage->pin = export_from(self, footprint(view->buf, item_size, storage->shape, view->strides));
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
