// torch's and NumPy's tensors, to and from the core's. All of it needs the GIL.
#pragma once

#include <optional>

#include "python/gil.h"
#include "tensor/tensor.h"

namespace tdx::python {

bool is_torch_tensor(py::handle object);
// A torch tensor, a NumPy array or a Tensor of ours.
bool is_known_tensor(py::handle object);
// Also anything else that speaks DLPack.
bool is_tensor_like(py::handle object);

// A view of the same memory. Arrays that a Tensor cannot describe as they lie (reversed, byte-swapped, not aligned)
// come as a read-only copy. It gives nothing for other element types, and for tensors that are not strided.
std::optional<Tensor> try_tensor(py::handle object);
Tensor to_tensor(py::handle object);

// A view of the same memory, unless that is read-only, which torch would not respect.
py::object to_torch(Tensor tensor);

bool is_torch_dtype(py::handle object);
DType to_dtype(py::handle torch_dtype);
py::object to_torch(DType dtype);

// It is imported at its first use, since reading manifests and shards' headers doesn't need it.
py::module_ torch_module();
// numpy.generic, or nothing if NumPy has not been imported.
py::handle numpy_scalar_type();

}  // namespace tdx::python
