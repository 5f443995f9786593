// Tensors as text, for people who debug.
#pragma once

#include <string>

#include "tensor/tensor.h"

namespace tdx {

// One line with the shape, strides, dtype and device. It reads no element.
std::string format_layout(const Tensor& tensor);

// Every element of a host tensor, in digits that read back exactly. Each run of the last dimension is a line.
std::string format_elements(const Tensor& tensor);

}  // namespace tdx
