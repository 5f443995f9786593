// A tensor as an item holds it.
#pragma once

#include "tensor/kernels.h"
#include "tensor/tensor.h"

namespace tdx {

// Most speech is stored as 16-bit samples and wanted as floats. Putting off that conversion lets `stack` write it
// straight into the batch, and halves what buffers hold. Nobody can tell such a LazyTensor from its value.
class LazyTensor {
 public:
  LazyTensor(Tensor tensor) : stored_(std::move(tensor)) {}
  // Stands for the float32 tensor `samples / 32768`. `samples` is int16.
  static LazyTensor from_pcm16(Tensor samples);

  DType dtype() const { return is_pcm16_ ? DType::float32 : stored_.dtype(); }
  const Dims& shape() const { return stored_.shape(); }
  int64_t size(int64_t dim) const { return stored_.size(dim); }
  LazyTensor narrow(int64_t dim, int64_t start, int64_t length) const;

  // How many rows come before the padding, where a transform has padded dimension 0. `stack` gives it as the length.
  int64_t own_rows() const { return size(0) - padding_rows_; }
  // The same values, of which all rows from `rows` on are padding.
  LazyTensor with_own_rows(int64_t rows) const;
  bool is_padded() const { return padding_rows_ > 0; }

  // The same in row-major memory of its own.
  LazyTensor clone() const;

  // For code that can do the scaling as it reads.
  bool is_pcm16() const { return is_pcm16_; }
  const Tensor& stored() const { return stored_; }

  // It may share memory with other items, so it must not be written.
  Tensor value() const&;
  Tensor value() &&;
  // `target` has this shape and dtype.
  void write_to(const Tensor& target, Stores stores = Stores::cached) const;
  // In row-major order.
  void write_to(std::byte* target, Stores stores) const;

 private:
  Tensor stored_;
  bool is_pcm16_ = false;
  int64_t padding_rows_ = 0;
};

// The parts agree in dtype and in every dimension but `dim`. Joined along dimension 0, their padding counts as content.
LazyTensor concatenate(const std::vector<LazyTensor>& parts, int64_t dim);

// `length` elements from `start` on, continuing at the beginning when the end is reached.
LazyTensor wrapped_window(const LazyTensor& tensor, int64_t dim, int64_t start, int64_t length);

// Raises, saying how, unless `part` could be concatenated to `first`.
void require_joinable(const LazyTensor& first, const LazyTensor& part, int64_t dim);

}  // namespace tdx
