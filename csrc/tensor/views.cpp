#include "tensor/views.h"

#include <algorithm>
#include <bitset>

#include "support/errors.h"

namespace tdx {
namespace {

void infer_size(Dims& shape, int64_t count) {
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) {
    if (std::ranges::count(shape, -1) > 1) throw ValueError("only one size of ", to_string(shape), " may be -1");
    *unknown = 1;
    const int64_t known = count_elements(shape);
    if (known != 0 && count % known == 0) return void(*unknown = count / known);
    *unknown = -1;
    if (known == 0 && count == 0) throw ValueError("the -1 in ", to_string(shape), " could be any size");
  } else if (count_elements(shape) == count) {
    return;
  }
  throw ValueError("the shape ", to_string(shape), " doesn't fit a tensor of ", count, " elements");
}

// From the last dimension on, each new one takes its elements from a run of old ones that lie evenly spaced.
Dims strides_for(const Tensor& tensor, const Dims& shape) {
  Dims strides(shape.size());
  int64_t old = tensor.ndim(), left = 1, stride = 1;
  for (int64_t dim = std::ssize(shape) - 1; dim >= 0; --dim) {
    while (left % shape[dim] != 0) {
      if (tensor.shape()[--old] == 1) continue;
      if (left == 1) stride = tensor.strides()[old];
      if (tensor.strides()[old] != checked_product(stride, left)) {
        throw ValueError("a tensor with shape ", to_string(tensor.shape()), " and strides ",
                         to_string(tensor.strides()), " has no view with shape ", to_string(shape),
                         "; call contiguous() first");
      }
      left *= tensor.shape()[old];
    }
    strides[dim] = stride;
    stride = checked_product(stride, shape[dim]);
    left /= shape[dim];
  }
  return strides;
}

}  // namespace

Tensor view(const Tensor& tensor, Dims shape) {
  infer_size(shape, tensor.numel());
  Dims strides = tensor.is_contiguous() ? contiguous_strides(shape) : strides_for(tensor, shape);
  return tensor.as_strided(std::move(shape), std::move(strides));
}

Tensor permute(const Tensor& tensor, const Dims& dims) {
  const auto refuse = [&] {
    throw ValueError(to_string(dims), " must name each of the ", tensor.ndim(), " dimensions once");
  };
  if (std::ssize(dims) != tensor.ndim()) refuse();
  Dims shape(dims.size()), strides(dims.size());
  std::bitset<kMaxDimensions> seen;
  for (size_t place = 0; place < dims.size(); ++place) {
    const int64_t dim = wrap_dim(dims[place], tensor.ndim());
    if (seen[dim]) refuse();
    seen[dim] = true;
    shape[place] = tensor.shape()[dim];
    strides[place] = tensor.strides()[dim];
  }
  return tensor.as_strided(std::move(shape), std::move(strides));
}

Tensor broadcast_to(const Tensor& tensor, const Dims& shape) {
  const int64_t added = std::ssize(shape) - tensor.ndim();
  Dims strides(shape.size(), 0);
  for (int64_t dim = 0; dim < tensor.ndim(); ++dim) {
    if (added >= 0 && tensor.shape()[dim] == shape[added + dim]) {
      strides[added + dim] = tensor.strides()[dim];
    } else if (added < 0 || tensor.shape()[dim] != 1) {
      throw ValueError("cannot broadcast the shape ", to_string(tensor.shape()), " to ", to_string(shape));
    }
  }
  return tensor.as_strided(shape, std::move(strides));
}

Tensor view_of_memory(void* address, Dims shape, Dims strides, DType dtype, Device device,
                      std::shared_ptr<const void> owner) {
  const int64_t size = bytes_spanned(shape, strides, dtype);
  const auto first = reinterpret_cast<uintptr_t>(address);
  if (size > 0 && !address) throw ValueError("the address is null");
  if (first + size < first) throw OverflowError("the tensor would end past the last address");
  if (!is_aligned(first, dtype)) throw ValueError("the address ", address, " is not aligned for ", dtype);
  if (device.index < 0) throw ValueError("borrowed memory needs a device with an index, such as 'cuda:0'");
  const std::shared_ptr<Storage> storage = borrow_storage(address, size, std::move(owner));
  storage->device = device;
  return Tensor(storage, dtype, std::move(shape), std::move(strides));
}

bool is_row_major_like(const Tensor& tensor, const Tensor& model) {
  return tensor.is_contiguous() && tensor.shape() == model.shape() && tensor.dtype() == model.dtype() &&
         tensor.device() == model.device();
}

int64_t bytes_spanned(const Dims& shape, const Dims& strides, DType dtype) {
  return checked_product(extent_of(shape, strides), size_of(dtype));
}

bool is_aligned(uintptr_t address, DType dtype) { return (address & (std::min<int64_t>(size_of(dtype), 8) - 1)) == 0; }

}  // namespace tdx
