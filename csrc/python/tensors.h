// torch's and NumPy's tensors, to and from the core's. All of it needs the GIL.
#pragma once

#include <optional>

#include "python/gil.h"
#include "tensor/tensor.h"

namespace tdx::python {

// Null unless it is a torchdataxx.tensor.Tensor.
const Tensor* own_tensor(py::handle object);
py::object to_own_tensor(Tensor tensor);

bool is_torch_tensor(py::handle object);
// A torch tensor, a NumPy array or a Tensor of ours.
bool is_known_tensor(py::handle object);
// Also anything else that speaks DLPack.
bool is_tensor_like(py::handle object);

// A view of the same memory. Arrays that a Tensor cannot describe as they lie (reversed, byte-swapped, not aligned)
// come as a read-only copy. It gives nothing for other element types, and for tensors that are not strided.
// The view is for the length of a call: python/lasting_views.h has those that may be kept.
std::optional<Tensor> try_tensor(py::handle object);
Tensor to_tensor(py::handle object);

// A view of the same memory, unless that is read-only, which torch would not respect.
py::object to_torch(Tensor tensor);

bool is_torch_dtype(py::handle object);
DType to_dtype(py::handle torch_dtype);
py::object to_torch(DType dtype);

// A Device of ours, a torch.device or a name.
bool is_device_like(py::handle object);
Device to_device_value(py::handle device);
py::object to_own_device(Device device);
py::object to_torch(Device device);

// It is imported at its first use, since reading manifests and shards' headers doesn't need it.
py::module_ torch_module();
py::handle torch_module_if_loaded();
// numpy.generic, or nothing if NumPy has not been imported.
py::handle numpy_scalar_type();

}  // namespace tdx::python
