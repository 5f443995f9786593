// The vector loops that convert element types, dispatched at run time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tensor/dtype.h"

namespace tdx {

// Converts `count` elements that lie end to end. The two runs don't overlap.
using CastKernel = void (*)(const std::byte* source, std::byte* target, int64_t count);

CastKernel cast_kernel(DType source, DType target);

}  // namespace tdx
