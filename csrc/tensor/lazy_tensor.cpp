#include "tensor/lazy_tensor.h"

#include <algorithm>

#include "support/errors.h"
#include "tensor/copy.h"

namespace tdx {

LazyTensor LazyTensor::from_pcm16(Tensor samples) {
  if (samples.dtype() != DType::int16) throw TypeError("16-bit samples must be int16, not ", samples.dtype());
  LazyTensor lazy(std::move(samples));
  lazy.is_pcm16_ = true;
  return lazy;
}

LazyTensor LazyTensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  LazyTensor part(stored_.narrow(dim, start, length));
  part.is_pcm16_ = is_pcm16_;
  if (!is_padded()) return part;
  const bool cuts_rows = wrap_dim(dim, stored_.ndim()) == 0;
  return part.with_own_rows(cuts_rows ? own_rows() - start : own_rows());
}

LazyTensor LazyTensor::with_own_rows(int64_t rows) const {
  LazyTensor padded = *this;
  padded.padding_rows_ = size(0) - std::clamp<int64_t>(rows, 0, size(0));
  return padded;
}

LazyTensor LazyTensor::clone() const {
  LazyTensor copy = *this;
  copy.stored_ = stored_.clone();
  return copy;
}

Tensor LazyTensor::value() const& {
  if (!is_pcm16_) return stored_;
  Tensor floats = Tensor::empty(shape(), DType::float32);
  write_to(floats, stores_for(floats.nbytes()));
  return floats;
}

Tensor LazyTensor::value() && { return is_pcm16_ ? value() : std::move(stored_); }

void LazyTensor::write_to(const Tensor& target, Stores stores) const {
  if (target.is_contiguous()) {
    write_to(target.data(), stores);
  } else {
    copy_elements(value(), target);
  }
}

void LazyTensor::write_to(std::byte* target, Stores stores) const {
  const int64_t count = stored_.numel();
  if (count == 0) return;
  if (is_pcm16_) {
    pcm16_to_float(stored_.contiguous().data<int16_t>(), reinterpret_cast<float*>(target), count, stores);
  } else if (stored_.is_contiguous()) {
    copy_bytes(stored_.data(), target, stored_.nbytes(), stores);
  } else {
    copy_elements(stored_, Tensor(borrow_storage(target, stored_.nbytes(), nullptr), dtype(), shape(),
                                  contiguous_strides(shape())));
  }
}

void require_joinable(const LazyTensor& first, const LazyTensor& part, int64_t dim) {
  if (part.dtype() != first.dtype()) throw TypeError("dtypes differ: ", first.dtype(), " and ", part.dtype());
  const int64_t ndim = std::ssize(first.shape()), free = wrap_dim(dim, ndim);
  bool fits = std::ssize(part.shape()) == ndim;
  for (int64_t other = 0; fits && other < ndim; ++other)
    fits = other == free || part.shape()[other] == first.shape()[other];
  if (!fits) {
    throw ValueError("the shapes ", to_string(first.shape()), " and ", to_string(part.shape()),
                     " differ outside dimension ", dim);
  }
}

LazyTensor wrapped_window(const LazyTensor& tensor, int64_t dim, int64_t start, int64_t length) {
  const int64_t head = tensor.size(dim) - start;
  if (length <= head) return tensor.narrow(dim, start, length);
  return concatenate({tensor.narrow(dim, start, head), tensor.narrow(dim, 0, length - head)}, dim);
}

LazyTensor concatenate(const std::vector<LazyTensor>& parts, int64_t dim) {
  if (parts.size() == 1) return parts.front();
  Dims shape = parts.front().shape();
  dim = wrap_dim(dim, std::ssize(shape));
  shape[dim] = 0;
  for (const LazyTensor& part : parts) shape[dim] = checked_sum(shape[dim], part.size(dim));

  const bool stays_lazy = std::ranges::all_of(parts, &LazyTensor::is_pcm16);
  Tensor joined = Tensor::empty(std::move(shape), stays_lazy ? DType::int16 : parts.front().dtype());
  int64_t start = 0;
  for (const LazyTensor& part : parts) {
    const Tensor target = joined.narrow(dim, start, part.size(dim));
    if (stays_lazy) {
      copy_elements(part.stored(), target);
    } else {
      part.write_to(target);
    }
    start += part.size(dim);
  }
  const LazyTensor result = stays_lazy ? LazyTensor::from_pcm16(std::move(joined)) : LazyTensor(std::move(joined));
  if (dim == 0) return result;
  return result.with_own_rows(std::ranges::max(parts, {}, &LazyTensor::own_rows).own_rows());
}

}  // namespace tdx
