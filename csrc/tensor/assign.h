// Copying one tensor into another as torch's copy_ does: with broadcasting, casting and overlap.
#pragma once

#include <functional>

#include "tensor/tensor.h"

namespace tdx {

// Calls `body(begin, end)` for ranges that together cover [0, count), on whichever threads it has.
using ForRanges = void (*)(int64_t count, const std::function<void(int64_t, int64_t)>& body);

// Whether the stretches of memory that they span meet.
bool may_overlap(const Tensor& a, const Tensor& b);

// A target that is read-only, or that repeats an element along a dimension, is an error.
void require_writable(const Tensor& target);

// Both are on the host. If they share memory, the result is as if `source` had been read first.
void assign(const Tensor& target, const Tensor& source, ForRanges for_ranges = nullptr);

}  // namespace tdx
