#include "python/lasting_views.h"

#include "python/dlpack.h"
#include "python/hooks.h"
#include "python/names.h"
#include "python/tensors.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

constinit Name untyped_storage("untyped_storage"), data_ptr("data_ptr"), nbytes("nbytes"), is_pinned("is_pinned");

uintptr_t storage_address(py::handle torch_storage) {
  return reinterpret_cast<uintptr_t>(PyLong_AsVoidPtr(data_ptr.call_on(torch_storage).ptr()));
}

}  // namespace

Tensor lasting_view(py::handle object) {
  Tensor tensor = to_tensor(object);
  // What comes from torch read-only is a copy that nothing else can reach.
  if (!is_torch_tensor(object) || tensor.storage()->read_only || tensor.storage()->size == 0) return tensor;

  auto& storage = static_cast<ImportedStorage&>(*tensor.storage());
  const py::object torch_storage = untyped_storage.call_on(object);
  storage.torch_storage = share(torch_storage);
  storage.torch_address = storage_address(torch_storage);
  storage.torch_size = nbytes.call_on(torch_storage).cast<int64_t>();
  if (tensor.device().is_cpu()) {
    if (reinterpret_cast<uintptr_t>(storage.data) + storage.size > storage.torch_address + storage.torch_size) {
      throw ValueError("the tensor's storage has been resized, and no longer holds its elements");
    }
    storage.pinned = is_pinned.call_on(object).ptr() == Py_True;  // torch's DLPack tensors don't say
    hooks->forbid_resizing(object);
  }
  return tensor;
}

void require_intact(const Tensor& tensor) {
  if (typeid(*tensor.storage()) != typeid(ImportedStorage)) return;
  const auto& storage = static_cast<const ImportedStorage&>(*tensor.storage());
  if (!storage.torch_storage) return;
  if (storage_address(storage.torch_storage.get()) != storage.torch_address ||
      (!tensor.device().is_cpu() && nbytes.call_on(storage.torch_storage.get()).cast<int64_t>() < storage.torch_size)) {
    throw RuntimeError(
        "torch has moved the memory that this tensor views, as resize_() and share_memory_() do; "
        "call from_dlpack() again");
  }
}

}  // namespace tdx::python
