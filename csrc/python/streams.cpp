#include "python/streams.h"

#include "python/tensors.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

// torch.cuda, if it can work on this device.
py::object cuda_module_for(Device device) {
  const bool has_streams = device.type == dlpack::DeviceType::cuda || device.type == dlpack::DeviceType::rocm;
  if (!has_streams) return {};
  py::object cuda = torch_module().attr("cuda");
  return cuda.attr("is_available")().cast<bool>() ? cuda : py::object();
}

}  // namespace

py::object stream_to_request(py::handle producer) {
  if (!py::hasattr(producer, "__dlpack_device__")) return py::none();
  const auto [type, index] = producer.attr("__dlpack_device__")().cast<std::pair<py::object, int32_t>>();
  const Device device{static_cast<dlpack::DeviceType>(py::getattr(type, "value", type).cast<int32_t>()), index};
  const py::object cuda = cuda_module_for(device);
  if (!cuda) return py::none();
  // torch numbers the default stream 0, which DLPack forbids for CUDA. None means that stream on both kinds of GPU.
  py::object stream = cuda.attr("current_stream")(index).attr("cuda_stream");
  return stream.cast<uintptr_t>() == 0 ? py::none() : stream;
}

void hand_over_to_stream(Device device, py::handle stream) {
  if (stream.equal(py::int_(-1))) return;  // the consumer asks for no waiting
  if (device.is_cpu() && !stream.is_none()) throw ValueError("the CPU has no streams, so stream must be None");
  const py::object cuda = cuda_module_for(device);
  if (!cuda) return;
  const py::object ours = cuda.attr("current_stream")(device.index);
  // None is the default stream, and so is 1 for CUDA. torch numbers it 0.
  const uintptr_t theirs = stream.is_none() || stream.equal(py::int_(1)) ? 0 : stream.cast<uintptr_t>();
  if (theirs != ours.attr("cuda_stream").cast<uintptr_t>()) ours.attr("synchronize")();
}

}  // namespace tdx::python
