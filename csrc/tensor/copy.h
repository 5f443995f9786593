// Moving elements between strided views.
#pragma once

#include <functional>

#include "tensor/tensor.h"

namespace tdx {

// `count` elements in one dimension of both tensors. Steps are in bytes.
struct Row {
  const std::byte* source;
  int64_t source_step;
  std::byte* target;
  int64_t target_step;
  int64_t count;
};

// Covers two host tensors of the same shape in row-major order, in rows as long as their strides allow.
void for_each_row(const Tensor& source, const Tensor& target, const std::function<void(const Row&)>& visit);

// The two have the same shape and dtype, and don't overlap.
void copy_elements(const Tensor& source, const Tensor& target);

}  // namespace tdx
