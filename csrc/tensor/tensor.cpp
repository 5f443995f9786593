#include "tensor/tensor.h"

#include <cstring>

#include "support/errors.h"
#include "tensor/copy.h"

namespace tdx {

Tensor::Tensor(std::shared_ptr<Storage> storage, DType dtype, Dims shape, Dims strides, int64_t offset)
    : storage_(std::move(storage)),
      dtype_(dtype),
      shape_(std::move(shape)),
      strides_(std::move(strides)),
      offset_(offset) {
  const int64_t extent = extent_of(shape_, strides_);
  if (offset_ < 0 || (extent > 0 && checked_product(checked_sum(offset_, extent), size_of(dtype_)) > storage_->size)) {
    throw ValueError("a view with shape ", to_string(shape_), ", strides ", to_string(strides_), " and offset ",
                     offset_, " is out of bounds for a storage of ", storage_->size / size_of(dtype_), " elements");
  }
}

Tensor Tensor::empty(Dims shape, DType dtype) {
  auto storage = allocate_storage(checked_product(count_elements(shape), size_of(dtype)));
  Dims strides = contiguous_strides(shape);
  return Tensor(std::move(storage), dtype, std::move(shape), std::move(strides));
}

Tensor Tensor::zeros(Dims shape, DType dtype) {
  Tensor tensor = empty(std::move(shape), dtype);
  std::memset(tensor.data(), 0, tensor.nbytes());
  return tensor;
}

Tensor Tensor::borrow(const void* data, Dims shape, DType dtype, std::shared_ptr<const void> owner) {
  auto storage = borrow_storage(data, checked_product(count_elements(shape), size_of(dtype)), std::move(owner));
  storage->read_only = true;
  Dims strides = contiguous_strides(shape);
  return Tensor(std::move(storage), dtype, std::move(shape), std::move(strides));
}

bool Tensor::is_contiguous() const {
  int64_t expected = 1;
  for (int64_t dim = ndim() - 1; dim >= 0; --dim) {
    if (shape_[dim] != 1 && strides_[dim] != expected) return numel() == 0;
    expected *= shape_[dim];
  }
  return true;
}

Tensor Tensor::as_strided(Dims shape, Dims strides) const {
  return Tensor(storage_, dtype_, std::move(shape), std::move(strides), offset_);
}

Tensor Tensor::narrow(int64_t dim, int64_t start, int64_t length) const {
  dim = wrap_dim(dim, ndim());
  if (start < 0 || length < 0 || start > shape_[dim] - length) {
    throw IndexError("cannot take ", length, " elements from position ", start, " of ", shape_[dim]);
  }
  Tensor view = *this;
  view.shape_[dim] = length;
  if (view.numel() > 0) view.offset_ += start * strides_[dim];
  return view;
}

Tensor Tensor::select(int64_t dim, int64_t index) const {
  dim = wrap_dim(dim, ndim());
  Tensor view = narrow(dim, index, 1);
  view.shape_.erase(view.shape_.begin() + dim);
  view.strides_.erase(view.strides_.begin() + dim);
  return view;
}

Tensor Tensor::clone() const {
  require_host();
  Tensor copy = empty(shape_, dtype_);
  copy_elements(*this, copy);
  return copy;
}

void Tensor::require_host() const {
  if (!device().is_cpu()) throw ValueError("this operation needs a tensor on the CPU; move it there first");
}

}  // namespace tdx
