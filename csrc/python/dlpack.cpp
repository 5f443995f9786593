#include "python/dlpack.h"

#include "support/errors.h"

namespace tdx::python {
namespace {

template <class Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, dlpack::Versioned>;
template <class Managed>
constexpr const char* kCapsuleName = kIsVersioned<Managed> ? "dltensor_versioned" : "dltensor";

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
      throw ValueError("DLPack ", managed->version.major, " is not supported");
    storage->read_only = managed->flags & dlpack::kReadOnly;
  }
  const dlpack::View& view = managed->view;
  const std::optional<DType> dtype = from_dlpack(view.dtype);
  if (!dtype) return std::nullopt;

  Dims shape(view.shape, view.shape + view.ndim);
  Dims strides = view.strides ? Dims(view.strides, view.strides + view.ndim) : contiguous_strides(shape);
  for (int32_t dim = 0; dim < view.ndim; ++dim) {
    if (strides[dim] >= 0) continue;
    if (shape[dim] > 1) return std::nullopt;
    strides[dim] = 1;
  }
  storage->data = static_cast<std::byte*>(view.data) + view.byte_offset;
  if (reinterpret_cast<uintptr_t>(storage->data) % std::min<int64_t>(size_of(*dtype), 8) != 0) return std::nullopt;
  storage->size = checked_product(extent_of(shape, strides), size_of(*dtype));
  storage->pinned =
      view.device_type == dlpack::DeviceType::cuda_host || view.device_type == dlpack::DeviceType::rocm_host;
  if (view.device_type != dlpack::DeviceType::cpu && !storage->pinned)
    storage->device = {view.device_type, view.device_index};
  storage->borrowed = true;
  return Tensor(std::move(storage), *dtype, std::move(shape), std::move(strides));
}

template <class Managed>
std::optional<Tensor> take_from_capsule(py::handle capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Managed>));
  if (!managed) throw py::error_already_set();
  PyCapsule_SetName(capsule.ptr(), kIsVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  return adopt_managed(managed);
}

template <class Managed>
Managed* lend_managed(Tensor tensor) {
  struct Loan {
    Tensor tensor;
    Managed managed{};
  };
  auto* loan = new Loan{std::move(tensor)};
  const Tensor& lent = loan->tensor;
  Managed& managed = loan->managed;
  managed.view = {lent.address(),
                  lent.device().type,
                  lent.device().index,
                  static_cast<int32_t>(lent.ndim()),
                  to_dlpack(lent.dtype()),
                  const_cast<int64_t*>(lent.shape().data()),
                  const_cast<int64_t*>(lent.strides().data()),
                  0};
  managed.context = loan;
  managed.release = [](Managed* dying) { delete static_cast<Loan*>(dying->context); };
  if constexpr (kIsVersioned<Managed>) {
    managed.version = dlpack::kVersion;
    managed.flags = lent.storage()->read_only ? dlpack::kReadOnly : 0;
  }
  return &managed;
}

template <class Managed>
py::object make_capsule(Tensor tensor) {
  return py::capsule(lend_managed<Managed>(std::move(tensor)), kCapsuleName<Managed>, [](PyObject* capsule) {
    if (!PyCapsule_IsValid(capsule, kCapsuleName<Managed>)) return;  // a consumer has taken it
    auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kCapsuleName<Managed>));
    managed->release(managed);
  });
}

}  // namespace

std::optional<Tensor> adopt(dlpack::Versioned* managed) { return adopt_managed(managed); }

std::optional<Tensor> adopt_capsule(py::handle capsule) {
  const bool versioned = PyCapsule_IsValid(capsule.ptr(), kCapsuleName<dlpack::Versioned>);
  return versioned ? take_from_capsule<dlpack::Versioned>(capsule) : take_from_capsule<dlpack::Legacy>(capsule);
}

dlpack::Versioned* lend(Tensor tensor) { return lend_managed<dlpack::Versioned>(std::move(tensor)); }

py::object to_capsule(Tensor tensor, bool versioned) {
  return versioned ? make_capsule<dlpack::Versioned>(std::move(tensor))
                   : make_capsule<dlpack::Legacy>(std::move(tensor));
}

}  // namespace tdx::python
