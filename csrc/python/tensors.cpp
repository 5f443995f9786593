#include "python/tensors.h"

#include <map>

#include "cwrapxx/instances.h"
#include "python/dlpack.h"
#include "python/hooks.h"
#include "python/lasting_views.h"
#include "python/names.h"
#include "python/streams.h"
#include "support/errors.h"
#include "tensor/device_names.h"

namespace tdx::python {
namespace {

// An attribute of a module, looked up once. A static with a guard could deadlock, since importing releases the GIL.
class Imported {
 public:
  constexpr Imported(const char* module, const char* name) : module_(module), name_(name) {}

  py::handle get() {
    if (!object_) object_ = py::object(py::module_::import(module_).attr(name_)).release().ptr();
    return object_;
  }

  // Nothing can be an instance of a class whose module has not been imported.
  py::handle get_if_loaded() {
    return object_ || PyDict_GetItemString(PyImport_GetModuleDict(), module_) ? get() : nullptr;
  }

  bool is_class_of(py::handle object) {
    const py::handle type = get_if_loaded();
    return type && PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
  }

 private:
  const char *module_, *name_;
  PyObject* object_ = nullptr;
};

constinit Imported torch_tensor("torch", "Tensor"), torch_dtype("torch", "dtype"), torch_device("torch", "device"),
    torch_from_dlpack("torch", "from_dlpack"), numpy_array("numpy", "ndarray"), numpy_scalar("numpy", "generic");

// The generated bindings. They are quicker than pybind11's casts, which look the class up each time.
using TensorClass = cwrapxx::Instance<Tensor, cwrapxx::Holder::kUnique>;
using DeviceClass = cwrapxx::Instance<Device, cwrapxx::Holder::kUnique>;

constinit Name is_neg("is_neg"), is_conj("is_conj"), dlpack_method("__dlpack__");

// torch's C interface to DLPack, which older releases lack.
const dlpack::ExchangeTable* exchange_table() {
  static std::optional<const dlpack::ExchangeTable*> table;
  if (!table) {
    const py::object capsule = py::getattr(torch_tensor.get(), "__dlpack_c_exchange_api__", py::none());
    constexpr const char* kName = "dlpack_exchange_api";
    const auto* found = static_cast<const dlpack::ExchangeTable*>(
        PyCapsule_IsValid(capsule.ptr(), kName) ? PyCapsule_GetPointer(capsule.ptr(), kName) : nullptr);
    while (found && found->version.major != dlpack::kVersion.major) found = found->older;
    table = found;
  }
  return *table;
}

// Nothing if there is no table, or if it cannot take this tensor.
std::optional<Tensor> view_through_table(py::handle object) {
  const dlpack::ExchangeTable* table = exchange_table();
  if (!table) return std::nullopt;
  dlpack::Versioned* managed = nullptr;
  if (table->from_python(object.ptr(), &managed) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  return adopt(managed);
}

// Null, with the error set, if the producer refuses.
PyObject* request_capsule(py::handle producer, py::handle stream) {
  static PyObject* const version = py::make_tuple(dlpack::kVersion.major, dlpack::kVersion.minor).release().ptr();
  static PyObject* const names =
      py::make_tuple(py::handle(Name("stream").get()), py::handle(Name("max_version").get())).release().ptr();
  PyObject* const arguments[] = {producer.ptr(), stream.ptr(), version};
  PyObject* capsule = PyObject_VectorcallMethod(dlpack_method.get(), arguments, 1, names);
  if (capsule || !PyErr_ExceptionMatches(PyExc_TypeError)) return capsule;
  PyErr_Clear();  // this is the protocol's way to meet a producer from before versions
  const py::dict keywords = stream.is_none() ? py::dict() : py::dict(py::arg("stream") = stream);
  return PyObject_Call(py::object(producer.attr("__dlpack__")).ptr(), py::tuple().ptr(), keywords.ptr());
}

std::optional<Tensor> view_through_capsule(py::handle producer, py::handle stream = Py_None) {
  const auto capsule = py::reinterpret_steal<py::object>(request_capsule(producer, stream));
  if (capsule) return adopt_capsule(capsule);
  if (!PyErr_ExceptionMatches(PyExc_BufferError)) throw py::error_already_set();
  PyErr_Clear();
  return std::nullopt;
}

// A write to a copy would not reach the original.
std::optional<Tensor> as_read_only(std::optional<Tensor> copy) {
  if (copy) copy->storage()->read_only = true;
  return copy;
}

std::optional<DType> supported_dtype(py::handle dtype) {
  const std::string name = py::str(dtype);
  return dtype_named(name.substr(name.find('.') + 1));
}

std::optional<Tensor> view_of_torch(py::handle object) {
  std::optional<Tensor> tensor = view_through_table(object);
  // A lazily negated or conjugated view has other values than those in its memory.
  const bool may_be_complex = !tensor || to_dlpack(tensor->dtype()).code == dlpack::TypeCode::complex;
  const bool is_lazy =
      is_neg.call_on(object).ptr() == Py_True || (may_be_complex && is_conj.call_on(object).ptr() == Py_True);
  if (tensor && !is_lazy) return tensor;

  for (const char* undescribed : {"is_meta", "is_quantized", "is_nested"}) {
    if (object.attr(undescribed).cast<bool>()) return std::nullopt;
  }
  if (!object.attr("layout").is(torch_module().attr("strided"))) return std::nullopt;
  if (!supported_dtype(object.attr("dtype"))) return std::nullopt;
  const py::object plain = object.attr("detach")().attr("resolve_conj")().attr("resolve_neg")();
  // Like the table, -1 asks for no waiting: our work is torch's, on its current stream.
  tensor = view_through_capsule(plain, plain.attr("is_cuda").cast<bool>() ? py::object(py::int_(-1)) : py::none());
  return is_lazy ? as_read_only(std::move(tensor)) : tensor;
}

std::optional<Tensor> view_of_array(py::handle array) {
  if (std::optional<Tensor> tensor = view_through_capsule(array)) return tensor;
  return as_read_only(view_through_capsule(hooks->plain_array(array)));
}

py::object lend_to_torch(Tensor tensor) {
  // The table would leak a tensor whose device torch refuses.
  const dlpack::ExchangeTable* table = tensor.device().is_cpu() ? exchange_table() : nullptr;
  if (!table) return call(torch_from_dlpack.get(), py::make_tuple(to_capsule(std::move(tensor), false)));
  void* result = nullptr;
  if (table->to_python(lend(std::move(tensor)), &result) != 0) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(static_cast<PyObject*>(result));
}

}  // namespace

const Tensor* own_tensor(py::handle object) { return TensorClass::find(object.ptr()); }

py::object to_own_tensor(Tensor tensor) {
  return py::reinterpret_steal<py::object>(TensorClass::copy(std::move(tensor)));
}

bool is_torch_tensor(py::handle object) { return torch_tensor.is_class_of(object); }

bool is_known_tensor(py::handle object) {
  return is_torch_tensor(object) || numpy_array.is_class_of(object) || own_tensor(object);
}

bool is_tensor_like(py::handle object) {
  return is_known_tensor(object) || py::hasattr(py::type::handle_of(object), "__dlpack__");
}

std::optional<Tensor> try_tensor(py::handle object) {
  if (is_torch_tensor(object)) return view_of_torch(object);
  if (const Tensor* tensor = own_tensor(object)) {
    require_intact(*tensor);
    return *tensor;
  }
  if (numpy_array.is_class_of(object)) return view_of_array(object);
  if (PyCapsule_CheckExact(object.ptr())) return adopt_capsule(object);
  // Any other producer's reason for a refusal reaches the caller.
  const auto capsule = py::reinterpret_steal<py::object>(request_capsule(object, stream_to_request(object)));
  if (!capsule) throw py::error_already_set();
  return adopt_capsule(capsule);
}

Tensor to_tensor(py::handle object) {
  if (std::optional<Tensor> tensor = try_tensor(object)) return std::move(*tensor);
  throw TypeError("only dense, aligned tensors of bools and numbers, with no negative stride, are supported, not this ",
                  Py_TYPE(object.ptr())->tp_name, " of ",
                  std::string(py::str(py::getattr(object, "dtype", py::none()))));
}

py::object to_torch(Tensor tensor) {
  if (!tensor.storage()->read_only) return lend_to_torch(std::move(tensor));
  return tensor.device().is_cpu() ? lend_to_torch(tensor.clone()) : lend_to_torch(std::move(tensor)).attr("clone")();
}

bool is_torch_dtype(py::handle object) { return torch_dtype.is_class_of(object); }

DType to_dtype(py::handle dtype) {
  static auto& known = *new std::map<PyObject*, DType>;  // torch's dtypes live as long as the process
  if (const auto found = known.find(dtype.ptr()); found != known.end()) return found->second;
  if (const std::optional<DType> found = supported_dtype(dtype)) return known[dtype.ptr()] = *found;
  throw TypeError("the dtype ", std::string(py::str(dtype)), " is not supported");
}

bool is_device_like(py::handle object) {
  return PyUnicode_Check(object.ptr()) || DeviceClass::find(object.ptr()) || torch_device.is_class_of(object);
}

Device to_device_value(py::handle device) {
  const Device* own = DeviceClass::find(device.ptr());
  return own ? *own : device_named(std::string(py::str(device)));
}

py::object to_own_device(Device device) {
  static PyObject* const cpu = DeviceClass::copy(Device());  // a Device never changes, so one object serves
  return py::reinterpret_steal<py::object>(device.is_cpu() ? Py_NewRef(cpu) : DeviceClass::copy(device));
}

py::object to_torch(Device device) {
  // A ROCm build of torch calls its GPUs "cuda".
  if (device.type == dlpack::DeviceType::rocm && !torch_module().attr("version").attr("hip").is_none()) {
    device.type = dlpack::DeviceType::cuda;
  }
  return torch_device.get()(name_of(device));
}

py::object to_torch(DType dtype) { return torch_module().attr(py::str(name_of(dtype))); }

py::handle torch_module_if_loaded() { return PyDict_GetItemString(PyImport_GetModuleDict(), "torch"); }

py::module_ torch_module() { return py::module_::import("torch"); }

py::handle numpy_scalar_type() { return numpy_scalar.get_if_loaded(); }

}  // namespace tdx::python
