#include "tensor/tensor_buffer.h"

#include "support/errors.h"

namespace tdx {

void TensorBuffer::push(const Tensor& tensor) {
  const int64_t length = tensor.size(dim_);
  LazyTensor copy = tensor.clone();
  const std::lock_guard lock(mutex_);
  if (!model_) model_ = tensor.narrow(dim_, 0, 0).clone();
  require_joinable(*model_, copy, dim_);
  if (length > 0) parts_.push_back(std::move(copy));
  size_ += length;
}

Tensor TensorBuffer::pop(int64_t count) {
  const std::lock_guard lock(mutex_);
  if (count < 0 || count > size_) throw ValueError("cannot pop ", count, " elements from a buffer of ", size_);
  if (!model_) return {};
  std::vector<LazyTensor> pieces{*model_};
  for (size_ -= count; count > 0; count -= pieces.back().size(dim_)) {
    LazyTensor& part = parts_.front();
    const int64_t length = part.size(dim_);
    if (length <= count) {
      pieces.push_back(std::move(part));
      parts_.pop_front();
    } else {
      pieces.push_back(part.narrow(dim_, 0, count));
      part = part.narrow(dim_, count, length - count);
    }
  }
  return concatenate(pieces, dim_).value();
}

int64_t TensorBuffer::size() {
  const std::lock_guard lock(mutex_);
  return size_;
}

}  // namespace tdx
