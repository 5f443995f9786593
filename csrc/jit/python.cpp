#include "jit/python.h"

#include <torch/csrc/autograd/python_variable.h>

#include "jit/libtorch.h"

namespace tdx::jit {

bool is_tensor(PyObject* object) {
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(THPVariableClass));
}

Tensor to_tensor(PyObject* object) { return hold(THPVariable_Unpack(object)); }

PyObject* to_python(const Tensor& tensor) { return THPVariable_Wrap(tensor.get()); }

}  // namespace tdx::jit
