// Copying one tensor into another as torch's copy_ does: with broadcasting, casting and overlap.
#pragma once

#include "tensor/walk.h"

namespace tdx {

// Whether the stretches of memory that they span meet.
bool may_overlap(const Tensor& a, const Tensor& b);

// A target that is read-only, or that repeats an element along a dimension, is an error.
void require_writable(const Tensor& target);

// Both are on the host. If they share memory, the result is as if `source` had been read first.
void assign(const Tensor& target, const Tensor& source, ForRanges for_ranges = nullptr);

// Sets every element of a host tensor to zero or to one.
void fill(const Tensor& target, bool value, ForRanges for_ranges = nullptr);

}  // namespace tdx
