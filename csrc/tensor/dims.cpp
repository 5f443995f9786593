#include "tensor/dims.h"

#include <algorithm>

#include "support/errors.h"

namespace tdx {

int64_t checked_sum(int64_t a, int64_t b) {
  int64_t sum;
  if (__builtin_add_overflow(a, b, &sum)) throw OverflowError("the sum of ", a, " and ", b, " overflows 64 bits");
  return sum;
}

int64_t checked_product(int64_t a, int64_t b) {
  int64_t product;
  if (__builtin_mul_overflow(a, b, &product))
    throw OverflowError("the product of ", a, " and ", b, " overflows 64 bits");
  return product;
}

int64_t count_elements(const Dims& shape) {
  if (std::ssize(shape) > kMaxDimensions) {
    throw ValueError("a shape has at most ", kMaxDimensions, " dimensions, not ", shape.size());
  }
  // A zero doesn't excuse the other sizes from the check, since strides are their products.
  int64_t count = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) throw ValueError("the shape ", to_string(shape), " has a negative size");
    empty |= size == 0;
    count = checked_product(count, std::max<int64_t>(size, 1));
  }
  return empty ? 0 : count;
}

Dims contiguous_strides(const Dims& shape) {
  Dims strides(shape.size(), 1);
  for (int64_t dim = std::ssize(shape) - 1; dim > 0; --dim) {
    strides[dim - 1] = checked_product(strides[dim], std::max<int64_t>(shape[dim], 1));
  }
  return strides;
}

int64_t extent_of(const Dims& shape, const Dims& strides) {
  if (shape.size() != strides.size()) {
    throw ValueError("the shape ", to_string(shape), " and the strides ", to_string(strides), " differ in length");
  }
  if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) {
    throw ValueError("the strides ", to_string(strides), " must not be negative");
  }
  if (count_elements(shape) == 0) return 0;
  int64_t extent = 1;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    extent = checked_sum(extent, checked_product(shape[dim] - 1, strides[dim]));
  }
  return extent;
}

int64_t wrap_dim(int64_t dim, int64_t ndim) {
  if (dim < -ndim || dim >= ndim) throw IndexError("dimension ", dim, " is out of range for ", ndim, " dimensions");
  return dim < 0 ? dim + ndim : dim;
}

std::string to_string(const Dims& dims) {
  std::string text = "[";
  for (const int64_t size : dims) text.append(text.size() > 1 ? ", " : "").append(std::to_string(size));
  return text + "]";
}

}  // namespace tdx
