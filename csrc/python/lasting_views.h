// Views that a program keeps while it goes on using the tensor that they came from. All of it needs the GIL.
//
// DLPack keeps a torch tensor alive, but not its memory: set_ gives the tensor another storage, and resize_ and
// share_memory_ move the storage. So a lasting view holds the storage, forbids resizing where torch allows that, and
// is checked before each use.
#pragma once

#include "python/gil.h"
#include "tensor/tensor.h"

namespace tdx::python {

Tensor lasting_view(py::handle object);

// It is an error if torch has moved the memory that `tensor` views.
void require_intact(const Tensor& tensor);

}  // namespace tdx::python
