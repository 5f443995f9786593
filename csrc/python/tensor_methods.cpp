#include "python/tensor_methods.h"

#include "python/dlpack.h"
#include "python/hooks.h"
#include "python/lasting_views.h"
#include "python/streams.h"
#include "python/tensors.h"
#include "python/torch_threads.h"
#include "support/errors.h"
#include "tensor/assign.h"
#include "tensor/device_names.h"
#include "tensor/printing.h"
#include "tensor/views.h"

namespace tdx::python {
namespace {

void require_valid_shape(const Dims& shape) { count_elements(shape); }
void require_broadcastable(const Tensor& tensor, const Dims& shape) { broadcast_to(tensor, shape); }

using namespace py::literals;

void run_on_host(const Tensor& target, const auto& write) {
  constexpr int64_t kManyElements = 32768;  // below this, waking threads or giving up the GIL costs more than it saves
  if (target.numel() < kManyElements) return write(nullptr);
  const ForRanges threads = torch_threads();
  const cwrapxx::ReleasedGil released;
  write(threads);
}

py::tuple as_tuple(const Dims& dims) {
  py::tuple numbers(dims.size());
  for (size_t dim = 0; dim < dims.size(); ++dim) numbers[dim] = dims[dim];
  return numbers;
}

Tensor copy_to(const Tensor& tensor, Device device) {
  Tensor copy = allocate_row_major(tensor.shape(), tensor.dtype(), device, false);
  copy_into(copy, tensor);
  return copy;
}

}  // namespace

Tensor allocate(Dims shape, Dims strides, DType dtype, Device device, bool pin_memory) {
  const int64_t size = bytes_spanned(shape, strides, dtype);
  if (device.is_cpu() && !pin_memory)
    return Tensor(allocate_storage(size), dtype, std::move(shape), std::move(strides));
  if (!device.is_cpu() && pin_memory) throw ValueError("only memory on the CPU can be pinned");
  Tensor tensor =
      to_tensor(torch_module().attr("empty_strided")(as_tuple(shape), as_tuple(strides), "dtype"_a = to_torch(dtype),
                                                     "device"_a = to_torch(device), "pin_memory"_a = pin_memory));
  tensor.storage()->pinned = pin_memory;
  return tensor.as_strided(std::move(shape), std::move(strides));  // some releases of torch change them in DLPack
}

Tensor allocate_row_major(Dims shape, DType dtype, Device device, bool pin_memory) {
  require_valid_shape(shape);
  Dims strides = contiguous_strides(shape);
  return allocate(std::move(shape), std::move(strides), dtype, device, pin_memory);
}

Tensor filled(Tensor tensor, bool value) {
  if (!tensor.device().is_cpu()) {
    to_torch(tensor).attr("fill_")(value);
  } else {
    run_on_host(tensor, [&](ForRanges threads) { fill(tensor, value, threads); });
  }
  return tensor;
}

void copy_into(const Tensor& target, const Tensor& source) {
  require_intact(target);
  require_intact(source);
  if (!target.device().is_cpu() || !source.device().is_cpu()) {
    require_writable(target);
    require_broadcastable(source, target.shape());  // for the same error as on the CPU
    const py::object values = to_torch(source);
    to_torch(target).attr("copy_")(may_overlap(target, source) ? values.attr("clone")() : values);
  } else {
    run_on_host(target, [&](ForRanges threads) { assign(target, source, threads); });
  }
}

void copy_unless_same(py::handle target, py::handle source) {
  if (!target.is(source)) copy_into(*own_tensor(target), *own_tensor(source));
}

py::object row_major_target(py::handle object) {
  const Tensor& tensor = *own_tensor(object);
  if (tensor.is_contiguous()) return py::reinterpret_borrow<py::object>(object);
  return to_own_tensor(allocate_row_major(tensor.shape(), tensor.dtype(), tensor.device(), false));
}

py::object moved_to(py::handle object, Device device) {
  const Tensor& tensor = *own_tensor(object);
  if (device != tensor.device() && !device.is_cpu())
    device = allocate_row_major({1}, DType::uint8, device, false).device();
  return device == tensor.device() ? py::reinterpret_borrow<py::object>(object)
                                   : to_own_tensor(copy_to(tensor, device));
}

void debug(const Tensor& tensor, const std::optional<std::filesystem::path>& filename) {
  const std::string text = "# " + format_layout(tensor) + "\n" + format_elements(copy_to(tensor, Device()));
  if (!filename) return py::print(text, "end"_a = "");
  const auto path = py::reinterpret_steal<py::object>(cwrapxx::checked(PyUnicode_DecodeFSDefault(filename->c_str())));
  hooks->write_file(path, py::bytes(text));
}

py::object to_numpy(py::handle tensor, py::handle dtype, std::optional<bool> copy) {
  const py::module_ numpy = py::module_::import("numpy");
  py::dict sharing, copying;
  // Older releases of NumPy take neither keyword, so each is passed only where it matters.
  if (copy == false && own_tensor(tensor)->storage()->read_only) sharing["copy"] = false;
  if (copy) copying["copy"] = *copy;
  return numpy.attr("asarray")(numpy.attr("from_dlpack")(tensor, **sharing), dtype, **copying);
}

py::object export_dlpack(Tensor tensor, py::handle stream, std::optional<std::tuple<int64_t, int64_t>> max_version,
                         std::optional<std::tuple<int32_t, int32_t>> dl_device, std::optional<bool> copy) {
  require_intact(tensor);
  Device device = tensor.device();
  if (dl_device) device = {static_cast<dlpack::DeviceType>(std::get<0>(*dl_device)), std::get<1>(*dl_device)};
  const bool moves = device != tensor.device(), read_only = tensor.storage()->read_only;
  const bool versioned = max_version && std::get<0>(*max_version) >= dlpack::kVersion.major;
  if (moves && (device != Device() || copy == false)) {
    throw py::buffer_error(concat("a tensor on ", name_of(tensor.device()), " cannot be exported to ", name_of(device),
                                  copy == false ? " without a copy" : "; call to() first"));
  }
  if (read_only && !versioned && copy == false) {
    throw py::buffer_error("a read-only tensor needs DLPack 1.0 or later to be exported without a copy");
  }
  // torch ignores the read-only flag, so only a consumer that insists gets such memory itself.
  const bool copies = copy.value_or(moves || read_only);
  if (copies) tensor = copy_to(tensor, device);
  if (!device.is_cpu() || !stream.is_none()) hand_over_to_stream(device, stream);
  return to_capsule(std::move(tensor), versioned, copies);
}

}  // namespace tdx::python
