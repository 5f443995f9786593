// Shapes from Python's buffers and slices. All of it needs the GIL.
#pragma once

#include "cwrapxx/buffers.h"
#include "tensor/shape.h"

namespace tdx::python {

// From one dimension of integers, of any width, stride and byte order.
Shape shape_from_buffer(const cwrapxx::Buffer& buffer);

Shape slice_of(const Shape& shape, PyObject* slice);

}  // namespace tdx::python
