// A strided view of shared storage. Copying a Tensor copies the view, not the elements.
#pragma once

#include <memory>

#include "tensor/dims.h"
#include "tensor/dtype.h"
#include "tensor/storage.h"

namespace tdx {

class Tensor {
 public:
  // A view of nothing, with shape [0].
  Tensor() : Tensor(empty({0}, DType::float32)) {}
  // `offset` and `strides` count elements. A view that leaves the storage is an error.
  Tensor(std::shared_ptr<Storage> storage, DType dtype, Dims shape, Dims strides, int64_t offset = 0);

  static Tensor empty(Dims shape, DType dtype);
  static Tensor zeros(Dims shape, DType dtype);
  // Row-major memory that lasts as long as `owner` and is never written, such as a mapped file.
  static Tensor borrow(const void* data, Dims shape, DType dtype, std::shared_ptr<const void> owner);

  const std::shared_ptr<Storage>& storage() const { return storage_; }
  DType dtype() const { return dtype_; }
  Device device() const { return storage_->device; }
  const Dims& shape() const { return shape_; }
  const Dims& strides() const { return strides_; }
  int64_t offset() const { return offset_; }
  int64_t ndim() const { return std::ssize(shape_); }
  int64_t size(int64_t dim) const { return shape_[wrap_dim(dim, ndim())]; }
  int64_t stride(int64_t dim) const { return strides_[wrap_dim(dim, ndim())]; }
  int64_t numel() const { return count_elements(shape_); }
  int64_t nbytes() const { return checked_product(numel(), size_of(dtype_)); }
  bool is_contiguous() const;
  // True if nothing else can see a write to it.
  bool is_exclusive() const { return storage_.use_count() == 1 && !storage_->borrowed; }

  // The first element's address, on whatever device.
  std::byte* address() const { return storage_->data + offset_ * size_of(dtype_); }
  // The first element. Memory that is not the host's is an error.
  template <class Element = std::byte>
  Element* data() const {
    require_host();
    return reinterpret_cast<Element*>(address());
  }

  Tensor as_strided(Dims shape, Dims strides) const;
  Tensor narrow(int64_t dim, int64_t start, int64_t length) const;
  // Drops dimension `dim`, keeping its `index`-th slice.
  Tensor select(int64_t dim, int64_t index) const;

  // A row-major copy.
  Tensor clone() const;
  // This tensor if it is row-major, and otherwise a copy that is.
  Tensor contiguous() const { return is_contiguous() ? *this : clone(); }

 private:
  void require_host() const;

  std::shared_ptr<Storage> storage_;
  DType dtype_;
  Dims shape_, strides_;
  int64_t offset_;
};

}  // namespace tdx
