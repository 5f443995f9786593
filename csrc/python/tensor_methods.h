// The operations of torchdataxx.tensor that touch memory. The core does them on the CPU, and torch anywhere else.
// All of it needs the GIL, and releases it around large copies.
#pragma once

#include <filesystem>
#include <optional>
#include <variant>

#include "python/gil.h"
#include "tensor/tensor.h"

namespace tdx::python {

// A DataType, or torch's name for one.
inline DType dtype_of(const std::variant<DType, DType>& dtype) {
  return std::visit([](DType one) { return one; }, dtype);
}

Tensor allocate(Dims shape, Dims strides, DType dtype, Device device, bool pin_memory);
Tensor allocate_row_major(Dims shape, DType dtype, Device device, bool pin_memory);
Tensor filled(Tensor tensor, bool value);

void copy_into(const Tensor& target, const Tensor& source);
// Both are Tensors of ours, and may be one object.
void copy_unless_same(py::handle target, py::handle source);

// These take a Tensor as its Python object, and give that object back if it already suits.
py::object row_major_target(py::handle tensor);
py::object moved_to(py::handle tensor, Device device);

void debug(const Tensor& tensor, const std::optional<std::filesystem::path>& filename);

// Tensor.__array__
py::object to_numpy(py::handle tensor, py::handle dtype, std::optional<bool> copy);

// Tensor.__dlpack__
py::object export_dlpack(Tensor tensor, py::handle stream, std::optional<std::tuple<int64_t, int64_t>> max_version,
                         std::optional<std::tuple<int32_t, int32_t>> dl_device, std::optional<bool> copy);

}  // namespace tdx::python
