// Tensors across the DLPack interface, without a copy. All of it needs the GIL.
#pragma once

#include <optional>

#include "python/gil.h"
#include "tensor/tensor.h"

namespace tdx::python {

// Memory that came from Python.
struct ImportedStorage final : Storage {
  ~ImportedStorage() override { release_with_gil(release, managed); }

  void (*release)(void*);
  void* managed;
  // Where it is set, the tensor goes back as this very object. That keeps what DLPack cannot say, such as pinning.
  Reference torch_tensor;
  // For a lasting view of a torch tensor: its storage, and where that was. See python/lasting_views.h.
  Reference torch_storage;
  uintptr_t torch_address = 0;
  int64_t torch_size = 0;
};

// These take ownership. They give nothing for what a Tensor cannot describe: other element types, negative strides,
// and elements that are missing or not aligned. A copy that the producer made is read-only, since a write to it would
// not reach the original.
std::optional<Tensor> adopt(dlpack::Versioned* managed);
std::optional<Tensor> adopt_capsule(py::handle capsule);

dlpack::Versioned* lend(Tensor tensor);
// Only a versioned capsule can say that its memory is read-only, or a copy.
py::object to_capsule(Tensor tensor, bool versioned, bool is_copy = false);

}  // namespace tdx::python
