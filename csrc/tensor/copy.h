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

// Covers two host tensors of the same shape with long rows, in the order that suits the cache.
void for_each_row(const Tensor& source, const Tensor& target, const std::function<void(const Row&)>& visit);

using RowCopier = void (*)(const Row&);
RowCopier row_copier(DType dtype);

// The two have the same shape and dtype, and don't overlap.
void copy_elements(const Tensor& source, const Tensor& target);

}  // namespace tdx
