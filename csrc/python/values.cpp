#include "python/values.h"

#include <array>

#include "python/dlpack.h"
#include "python/errors.h"
#include "python/hooks.h"
#include "python/tensors.h"
#include "support/errors.h"

namespace tdx::python {
namespace {

py::object stolen(PyObject* result) {
  if (!result) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

// Subclasses, such as enums, are carried and not converted, so that they keep their type.
std::optional<Value> to_scalar(PyObject* object) {
  if (PyUnicode_CheckExact(object)) return to_text(object);
  if (PyFloat_CheckExact(object)) return PyFloat_AS_DOUBLE(object);
  if (PyBool_Check(object)) return object == Py_True;
  if (object == Py_None) return None();
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return number;
  }
  if (PyBytes_CheckExact(object))
    return Bytes{{PyBytes_AS_STRING(object), static_cast<size_t>(PyBytes_GET_SIZE(object))}, share(object)};
  return std::nullopt;
}

// Items repeat a few names, and a string that is kept needs neither decoding nor hashing.
py::object field_name(const std::string& name) {
  static auto& recent = *new std::array<std::pair<std::string, PyObject*>, 256>();
  auto& [cached, object] =
      recent[name.empty() ? 0 : (name.size() * 61 + name.front() * 7 + name.back()) % recent.size()];
  if (!object || cached != name) {
    PyObject* fresh = from_text(name).release().ptr();
    cached = name;
    Py_XDECREF(std::exchange(object, fresh));
  }
  return py::reinterpret_borrow<py::object>(object);
}

py::object from_tensor(Tensor tensor) {
  if (!tensor.is_exclusive()) {
    return tensor.device().is_cpu() ? to_torch(tensor.clone()) : to_torch(std::move(tensor)).attr("clone")();
  }
  const auto* imported = dynamic_cast<const ImportedStorage*>(tensor.storage().get());
  if (imported && imported->torch_tensor) {
    const auto original = py::reinterpret_borrow<py::object>(imported->torch_tensor.get());
    const Tensor whole = to_tensor(original);
    if (whole.address() == tensor.address() && whole.shape() == tensor.shape() && whole.strides() == tensor.strides())
      return original;
  }
  return to_torch(std::move(tensor));
}

template <class Class>
py::object instance_if(const ObjectPtr& object) {
  const auto instance = std::dynamic_pointer_cast<const Class>(object);
  return instance ? py::cast(std::const_pointer_cast<Class>(instance)) : py::object();
}

py::object from_object(const ObjectPtr& object) {
  if (const auto* carried = dynamic_cast<const PythonObject*>(object.get()))
    return py::reinterpret_borrow<py::object>(carried->object());
  if (const auto* record = dynamic_cast<const Record*>(object.get())) return from_item(Item(record->fields));
  if (const auto* list = dynamic_cast<const List*>(object.get())) {
    py::list result(list->values.size());
    for (size_t index = 0; index < list->values.size(); ++index) {
      PyList_SET_ITEM(result.ptr(), index, from_value(Value(list->values[index])).release().ptr());
    }
    return result;
  }
  for (const auto instance :
       {instance_if<Dataset>, instance_if<Transform>, instance_if<ItemPredicate>, instance_if<KeyPredicate>}) {
    if (py::object result = instance(object)) return result;
  }
  throw TypeError(object->describe(), " has no Python form");
}

struct Exporter {
  py::object operator()(None) const { return py::none(); }
  py::object operator()(bool value) const { return py::bool_(value); }
  py::object operator()(int64_t value) const { return py::int_(value); }
  py::object operator()(double value) const { return py::float_(value); }
  py::object operator()(const std::string& value) const { return from_text(value); }
  py::object operator()(const Bytes& value) const { return py::bytes(value.view); }
  py::object operator()(LazyTensor& value) const { return from_tensor(std::move(value).value()); }
  py::object operator()(const ObjectPtr& value) const { return from_object(value); }
};

}  // namespace

Value value_of(py::handle object) {
  std::optional<Value> value = to_scalar(object.ptr());
  if (!value && is_known_tensor(object)) value = try_tensor(object);
  if (const py::handle scalar = value ? nullptr : numpy_scalar_type(); scalar && py::isinstance(object, scalar)) {
    value = to_scalar(hooks->plain_scalar(object).ptr());
  }
  return value ? std::move(*value) : std::make_shared<PythonObject>(object);
}

py::object from_value(Value&& value) { return std::visit(Exporter(), value); }

std::optional<std::string> to_text(py::handle text) {
  Py_ssize_t size = 0;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) return std::string(bytes, size);
  PyErr_Clear();
  const auto bytes =
      py::reinterpret_steal<py::bytes>(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape"));
  if (bytes) return bytes;
  PyErr_Clear();
  return std::nullopt;
}

py::str from_text(std::string_view text) {
  return stolen(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

bool is_mapping(py::handle object) { return PyDict_Check(object.ptr()) || hooks->is_mapping(object); }

Item to_item(py::handle mapping) {
  const py::dict entries(py::reinterpret_borrow<py::object>(mapping));
  std::vector<Field> fields;
  fields.reserve(entries.size());
  PyObject *name, *value;
  for (Py_ssize_t position = 0; PyDict_Next(entries.ptr(), &position, &name, &value);) {
    std::optional<std::string> text = PyUnicode_Check(name) ? to_text(name) : std::nullopt;
    if (!text) throw TypeError("an item's keys must be str, not ", std::string(py::repr(name)));
    fields.push_back({std::move(*text), value_of(py::reinterpret_borrow<py::object>(value))});
  }
  return Item(std::move(fields));
}

py::dict lend_item(Item& item) {
  release_leftovers();
  py::dict result;
  for (Field& field : item) {
    const py::object value = std::visit(Exporter(), field.value);
    if (std::holds_alternative<LazyTensor>(field.value)) field.value = None();
    if (PyDict_SetItem(result.ptr(), field_name(field.name).ptr(), value.ptr()) < 0) throw py::error_already_set();
  }
  return result;
}

py::dict from_item(Item&& item) { return lend_item(item); }

PythonObject::PythonObject(py::handle object) : object_(share(object)) {
  static PyObject* const fspath = PyUnicode_InternFromString("__fspath__");
  if (_PyType_Lookup(Py_TYPE(object.ptr()), fspath)) path_ = hooks->encode_path(object);
}

std::string PythonObject::describe() const {
  return with_gil([&] { return *to_text(hooks->describe_object(object())); });
}

}  // namespace tdx::python
