// Conversions between element types, with torch's results.
#pragma once

#include "tensor/walk.h"

namespace tdx {

// The two have the same shape, and don't overlap.
void cast_elements(const Tensor& source, const Tensor& target, ForRanges for_ranges = nullptr);

// A tensor with no dimensions. A value that an integer type cannot hold exactly is an error.
Tensor scalar_tensor(double value, DType dtype);

// Repeats the element of `scalar` over `count` bytes.
void fill_bytes(std::byte* target, int64_t count, const Tensor& scalar);

}  // namespace tdx
