#include "python/shapes.h"

#include <bit>

#include "support/errors.h"

namespace tdx::python {

Shape shape_from_buffer(const cwrapxx::Buffer& buffer) {
  const Py_buffer& view = buffer.view();
  if (view.ndim != 1) throw ValueError("a shape's buffer must have one dimension, not ", view.ndim);
  // The struct module's notation: an optional byte order, and a letter that is a capital for unsigned types.
  const std::string_view format = view.format ? view.format : "B";
  const size_t letter = format.find_first_not_of("@=<>!");
  if (letter > 1 || letter + 1 != format.size() || format.find_first_of("bhilqnBHILQN") != letter ||
      view.itemsize > 8) {
    throw TypeError("a shape's buffer must hold integers, not the format '", format, "'");
  }
  const bool is_signed = format[letter] >= 'a';
  const bool is_big_endian =
      format[0] == '>' || format[0] == '!' || (format[0] != '<' && std::endian::native == std::endian::big);
  if (view.shape[0] > kMaxDimensions) {
    throw ValueError("a shape has at most ", kMaxDimensions, " dimensions, not ", view.shape[0]);
  }

  Dims dims(view.shape[0]);
  for (Py_ssize_t dim = 0; dim < view.shape[0]; ++dim) {
    const auto* bytes = static_cast<const uint8_t*>(view.buf) + dim * (view.strides ? view.strides[0] : view.itemsize);
    const auto byte_from_top = [&](Py_ssize_t i) { return bytes[is_big_endian ? i : view.itemsize - 1 - i]; };
    uint64_t bits = is_signed && byte_from_top(0) >= 0x80 ? UINT64_MAX : 0;
    for (Py_ssize_t i = 0; i < view.itemsize; ++i) bits = bits << 8 | byte_from_top(i);
    if (!is_signed && bits > INT64_MAX) throw OverflowError("the size ", bits, " overflows 64 bits");
    dims[dim] = static_cast<int64_t>(bits);
  }
  return Shape(std::move(dims));
}

Shape slice_of(const Shape& shape, PyObject* slice) {
  Py_ssize_t start = 0, stop = 0, step = 0;
  cwrapxx::check_status(PySlice_Unpack(slice, &start, &stop, &step));
  Dims dims(PySlice_AdjustIndices(shape.rang(), &start, &stop, step));
  for (Py_ssize_t i = 0; i < std::ssize(dims); ++i) dims[i] = shape.dim(start + i * step);
  return Shape(std::move(dims));
}

}  // namespace tdx::python
