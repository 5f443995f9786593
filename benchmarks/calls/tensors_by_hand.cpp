#include <torch/csrc/utils/pybind.h>

PYBIND11_MODULE(tensors_with_pybind11, module) {
  module.def("rank", [](const at::Tensor& x) { return x.dim(); });
  module.def("detach", [](const at::Tensor& x) { return x.tensor_data(); });
}
