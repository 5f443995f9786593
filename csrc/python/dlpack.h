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
};

// These take ownership. They give nothing for what a Tensor cannot describe: other element types, negative strides,
// and elements that are not aligned.
std::optional<Tensor> adopt(dlpack::Versioned* managed);
std::optional<Tensor> adopt_capsule(py::handle capsule);

dlpack::Versioned* lend(Tensor tensor);
py::object to_capsule(Tensor tensor, bool versioned);

}  // namespace tdx::python
