// A queue of elements along one dimension.
#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "tensor/lazy_tensor.h"

namespace tdx {

// It keeps the pushed tensors apart and joins only what is popped, so each element is copied twice in all.
class TensorBuffer {
 public:
  explicit TensorBuffer(int64_t dim) : dim_(dim) {}

  void push(const Tensor& tensor);
  Tensor pop(int64_t count);
  int64_t size();

 private:
  const int64_t dim_;
  std::mutex mutex_;
  std::optional<LazyTensor> model_;  // empty along `dim_`, and otherwise like every part
  std::deque<LazyTensor> parts_;
  int64_t size_ = 0;
};

}  // namespace tdx
