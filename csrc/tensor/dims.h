// Arithmetic on shapes and strides, checked for overflow.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tdx {

using Dims = std::vector<int64_t>;

inline constexpr int64_t kMaxDimensions = 64;

int64_t checked_sum(int64_t a, int64_t b);
int64_t checked_product(int64_t a, int64_t b);

// The number of elements. Negative sizes and overflow are errors.
int64_t count_elements(const Dims& shape);

Dims contiguous_strides(const Dims& shape);

// The number of elements from a view's first to its last, both included. Negative strides are an error.
int64_t extent_of(const Dims& shape, const Dims& strides);

// Counts a negative `dim` from the end, and checks its range.
int64_t wrap_dim(int64_t dim, int64_t ndim);

// As "[2, 3]".
std::string to_string(const Dims& dims);

}  // namespace tdx
