// Tensors to and from Python. They stay torch's own objects, with their device and their gradients.
#pragma once

#include <Python.h>

#include "jit/tensor.h"

namespace tdx::jit {

bool is_tensor(PyObject* object);
Tensor to_tensor(PyObject* object);
PyObject* to_python(const Tensor& tensor);

}  // namespace tdx::jit
