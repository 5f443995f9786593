// A shape that stays valid through every change: no negative size, and no overflow.
#pragma once

#include "tensor/dims.h"

namespace tdx {

// A negative position counts from the end.
class Shape {
 public:
  explicit Shape(Dims dims) : dims_(std::move(dims)) { count_elements(dims_); }

  const Dims& dims() const { return dims_; }
  int64_t rang() const { return std::ssize(dims_); }
  bool empty() const { return dims_.empty(); }
  int64_t numel() const { return count_elements(dims_); }
  int64_t dim(int64_t i) const { return dims_[wrap_dim(i, rang())]; }

  void update_dim(int64_t i, int64_t n);
  // The new dimension is then at position `i`.
  void add_dim(int64_t i, int64_t n);
  void remove_dim(int64_t i) { dims_.erase(dims_.begin() + wrap_dim(i, rang())); }
  void swap_dims(int64_t i, int64_t j) { std::swap(dims_[wrap_dim(i, rang())], dims_[wrap_dim(j, rang())]); }

  bool operator==(const Shape&) const = default;

 private:
  Dims dims_;
};

}  // namespace tdx
