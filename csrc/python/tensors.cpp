#include "python/tensors.h"

#include "python/dlpack.h"
#include "python/host.h"
#include "support/errors.h"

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

constinit Imported torch_tensor("torch", "Tensor"), torch_dtype("torch", "dtype"),
    torch_from_dlpack("torch", "from_dlpack"), numpy_array("numpy", "ndarray"), numpy_scalar("numpy", "generic");

const Tensor* own_tensor(py::handle object) {
  const py::detail::type_info* type = py::detail::get_type_info(typeid(Tensor));
  return type && PyObject_TypeCheck(object.ptr(), type->type) ? object.cast<const Tensor*>() : nullptr;
}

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

// Nothing if the table cannot take it, or if its values are not those in its memory, as in lazily negated views.
std::optional<Tensor> view_through_table(py::handle object) {
  const dlpack::ExchangeTable* table = exchange_table();
  if (!table) return std::nullopt;
  dlpack::Versioned* managed = nullptr;
  if (table->from_python(object.ptr(), &managed) != 0) return PyErr_Clear(), std::nullopt;
  const bool is_complex = managed->view.dtype.code == dlpack::TypeCode::complex;
  std::optional<Tensor> tensor = adopt(managed);
  static PyObject* const is_neg = PyUnicode_InternFromString("is_neg");
  const auto negated = py::reinterpret_steal<py::object>(PyObject_CallMethodNoArgs(object.ptr(), is_neg));
  if (!negated) throw py::error_already_set();
  return is_complex || negated.ptr() == Py_True ? std::nullopt : std::move(tensor);
}

std::optional<Tensor> view_through_capsule(py::handle object) {
  const py::object capsule = call_host("dlpack_capsule", object);
  return capsule.is_none() ? std::nullopt : adopt_capsule(capsule);
}

}  // namespace

bool is_torch_tensor(py::handle object) { return torch_tensor.is_class_of(object); }

bool is_known_tensor(py::handle object) {
  return is_torch_tensor(object) || numpy_array.is_class_of(object) || own_tensor(object);
}

bool is_tensor_like(py::handle object) {
  return is_known_tensor(object) || py::hasattr(py::type::handle_of(object), "__dlpack__");
}

std::optional<Tensor> try_tensor(py::handle object) {
  if (is_torch_tensor(object)) {
    if (std::optional<Tensor> tensor = view_through_table(object)) return tensor;
  } else if (const Tensor* tensor = own_tensor(object)) {
    return *tensor;
  }
  std::optional<Tensor> tensor = view_through_capsule(object);
  if (tensor || !numpy_array.is_class_of(object)) return tensor;
  tensor = view_through_capsule(call_host("plain_array", object));
  if (tensor) tensor->storage()->read_only = true;  // a write would not reach the original
  return tensor;
}

Tensor to_tensor(py::handle object) {
  if (std::optional<Tensor> tensor = try_tensor(object)) return std::move(*tensor);
  throw TypeError("only dense tensors of bools and numbers are supported, not this ", Py_TYPE(object.ptr())->tp_name,
                  " of ", std::string(py::str(py::getattr(object, "dtype", py::none()))));
}

py::object to_torch(Tensor tensor) {
  if (tensor.storage()->read_only) tensor = tensor.clone();
  const dlpack::ExchangeTable* table = exchange_table();
  if (!table) return call(torch_from_dlpack.get(), py::make_tuple(to_capsule(std::move(tensor), false)));
  void* result = nullptr;
  if (table->to_python(lend(std::move(tensor)), &result) != 0) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(static_cast<PyObject*>(result));
}

bool is_torch_dtype(py::handle object) { return torch_dtype.is_class_of(object); }

DType to_dtype(py::handle dtype) {
  const std::string name = py::str(dtype);
  if (const std::optional<DType> found = dtype_named(name.substr(name.find('.') + 1))) return *found;
  throw TypeError("the dtype ", name, " is not supported");
}

py::object to_torch(DType dtype) { return torch_module().attr(py::str(name_of(dtype))); }

py::module_ torch_module() { return py::module_::import("torch"); }

py::handle numpy_scalar_type() { return numpy_scalar.get_if_loaded(); }

}  // namespace tdx::python
