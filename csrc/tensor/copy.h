// Moving elements between strided views.
#pragma once

#include "tensor/walk.h"

namespace tdx {

// The vector loops for elements of this size, dispatched at run time.
using TileCopier = void (*)(const Tile&);
TileCopier tile_copier(DType dtype);

// The two have the same shape and dtype, and don't overlap.
void copy_elements(const Tensor& source, const Tensor& target, ForRanges for_ranges = nullptr);

}  // namespace tdx
