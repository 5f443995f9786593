// Other ways to see the same memory, by torch's rules. None of them reads it, so they work on any device.
#pragma once

#include "tensor/tensor.h"

namespace tdx {

// One size may be -1, and is then worked out. A shape that the strides cannot express is an error.
Tensor view(const Tensor& tensor, Dims shape);
Tensor permute(const Tensor& tensor, const Dims& dims);
Tensor broadcast_to(const Tensor& tensor, const Dims& shape);

// A writable view of the memory at `address`, which lasts as long as `owner`.
Tensor view_of_memory(void* address, Dims shape, Dims strides, DType dtype, Device device,
                      std::shared_ptr<const void> owner);

// Whether `tensor` could be `model.contiguous()`.
bool is_row_major_like(const Tensor& tensor, const Tensor& model);

// The number of bytes from a view's first element to the end of its last.
int64_t bytes_spanned(const Dims& shape, const Dims& strides, DType dtype);

// Whether an element of this type may lie at `address`.
bool is_aligned(uintptr_t address, DType dtype);

}  // namespace tdx
