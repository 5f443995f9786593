#include "python/dlpack.h"

#include "support/errors.h"
#include "tensor/views.h"

namespace tdx::python {
namespace {

template <class Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, dlpack::Versioned>;
template <class Managed>
constexpr const char* kCapsuleName = kIsVersioned<Managed> ? "dltensor_versioned" : "dltensor";

// On other devices `data` may be a handle, to which no offset can be added.
bool has_addresses(Device device) {
  using enum dlpack::DeviceType;
  return device.type == cpu || device.type == cuda || device.type == rocm || device.type == cuda_managed ||
         device.type == oneapi;
}

template <class Managed>
std::optional<Tensor> adopt_managed(Managed* managed) {
  auto storage = std::make_shared<ImportedStorage>();
  storage->managed = managed;
  storage->release = [](void* pointer) {
    auto* dying = static_cast<Managed*>(pointer);
    if (dying->release) dying->release(dying);
  };
  if constexpr (kIsVersioned<Managed>) {
    if (managed->version.major != dlpack::kVersion.major)
      throw py::buffer_error(concat("DLPack ", managed->version.major, " is not supported"));
    storage->read_only = managed->flags & (dlpack::kReadOnly | dlpack::kIsCopied);
  }
  const dlpack::View& view = managed->view;
  const std::optional<DType> dtype = from_dlpack(view.dtype);
  if (!dtype) return std::nullopt;
  if (view.ndim < 0 || (view.ndim > 0 && !view.shape)) throw py::buffer_error("the DLPack tensor has no valid shape");

  Dims shape(view.shape, view.shape + view.ndim);
  Dims strides = view.strides ? Dims(view.strides, view.strides + view.ndim) : contiguous_strides(shape);
  for (int32_t dim = 0; dim < view.ndim; ++dim) {
    if (strides[dim] >= 0) continue;
    if (shape[dim] > 1 && count_elements(shape) > 0) return std::nullopt;
    strides[dim] = 1;
  }
  storage->pinned =
      view.device_type == dlpack::DeviceType::cuda_host || view.device_type == dlpack::DeviceType::rocm_host;
  if (view.device_type != dlpack::DeviceType::cpu && !storage->pinned)
    storage->device = {view.device_type, view.device_index};
  storage->borrowed = true;
  storage->data = static_cast<std::byte*>(view.data);
  storage->size = bytes_spanned(shape, strides, *dtype);

  int64_t offset = 0;
  if (storage->size > 0) {
    if (!view.data) return std::nullopt;
    if (has_addresses(storage->device)) {
      storage->data += view.byte_offset;
      if (!is_aligned(reinterpret_cast<uintptr_t>(storage->data), *dtype)) return std::nullopt;
    } else {
      if (view.byte_offset % size_of(*dtype) != 0) return std::nullopt;
      offset = static_cast<int64_t>(view.byte_offset) / size_of(*dtype);
      storage->size = checked_sum(storage->size, static_cast<int64_t>(view.byte_offset));
    }
  }
  return Tensor(std::move(storage), *dtype, std::move(shape), std::move(strides), offset);
}

template <class Managed>
std::optional<Tensor> take_from_capsule(py::handle capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Managed>));
  PyCapsule_SetName(capsule.ptr(), kIsVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  return adopt_managed(managed);
}

template <class Managed>
Managed* lend_managed(Tensor tensor, bool is_copy) {
  struct Loan {
    Tensor tensor;
    Managed managed{};
  };
  auto* loan = new Loan{std::move(tensor)};
  const Tensor& lent = loan->tensor;
  Managed& managed = loan->managed;
  const bool is_empty = lent.numel() == 0;
  std::byte* const data = has_addresses(lent.device()) ? lent.address() : lent.storage()->data;
  managed.view = {is_empty ? nullptr : data,
                  lent.device().type,
                  lent.device().index,
                  static_cast<int32_t>(lent.ndim()),
                  to_dlpack(lent.dtype()),
                  const_cast<int64_t*>(lent.shape().data()),
                  const_cast<int64_t*>(lent.strides().data()),
                  is_empty ? 0 : static_cast<uint64_t>(lent.address() - data)};
  managed.context = loan;
  managed.release = [](Managed* dying) { delete static_cast<Loan*>(dying->context); };
  if constexpr (kIsVersioned<Managed>) {
    managed.version = dlpack::kVersion;
    managed.flags = (lent.storage()->read_only ? dlpack::kReadOnly : 0) | (is_copy ? dlpack::kIsCopied : 0);
  }
  return &managed;
}

template <class Managed>
py::object make_capsule(Tensor tensor, bool is_copy) {
  return py::capsule(lend_managed<Managed>(std::move(tensor), is_copy), kCapsuleName<Managed>, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, kCapsuleName<Managed>)) return;  // a consumer has taken it
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
    const py::error_scope in_flight;  // the memory's owner may run Python code as it dies
    managed->release(managed);
  });
}

}  // namespace

std::optional<Tensor> adopt(dlpack::Versioned* managed) { return adopt_managed(managed); }

std::optional<Tensor> adopt_capsule(py::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<dlpack::Versioned>))
    return take_from_capsule<dlpack::Versioned>(capsule);
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<dlpack::Legacy>)) return take_from_capsule<dlpack::Legacy>(capsule);
  throw TypeError("expected a DLPack capsule that has not been used, not ", std::string(py::repr(capsule)));
}

dlpack::Versioned* lend(Tensor tensor) { return lend_managed<dlpack::Versioned>(std::move(tensor), false); }

py::object to_capsule(Tensor tensor, bool versioned, bool is_copy) {
  return versioned ? make_capsule<dlpack::Versioned>(std::move(tensor), is_copy)
                   : make_capsule<dlpack::Legacy>(std::move(tensor), is_copy);
}

}  // namespace tdx::python
