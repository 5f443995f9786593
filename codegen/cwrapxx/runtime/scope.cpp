#include "scope.h"

#include <map>

#include "errors.h"
#include "internals.h"

namespace cwrapxx {
namespace {

struct DeclaredModule {
  PyObject* object;
  const char* public_name;
};

std::map<std::string, DeclaredModule> modules;
std::vector<std::pair<std::string, PyObject*>> nested_types;
PyModuleDef extension_definition = {PyModuleDef_HEAD_INIT, nullptr, nullptr, -1, {}, {}, {}, {}, {}};

bool is_public(const char* name) { return name[0] != '_'; }

// Being in sys.modules makes it importable, although the extension is no package.
PyObject* create_submodule(const std::string& name) {
  PyObject* submodule = checked(PyModule_New(name.c_str()));
  const std::size_t dot = name.rfind('.');
  const py::handle parent = modules.at(name.substr(0, dot)).object;
  parent.attr(name.c_str() + dot + 1) = py::handle(submodule);
  py::handle(submodule).attr("__spec__") =
      py::module_::import("importlib.machinery").attr("ModuleSpec")(name, py::none());
  check_status(PyDict_SetItemString(PyImport_GetModuleDict(), name.c_str(), submodule));
  return submodule;
}

}  // namespace

void Scope::add(const char* name, PyObject* value) const {
  const Ref owned(checked(value));
  // A metaclass would take this for the assignment of a static field.
  const setattrofunc set = PyType_Check(object_) ? PyType_Type.tp_setattro : PyObject_SetAttr;
  check_status(set(object_, Ref(checked(PyUnicode_InternFromString(name))).get(), value));
  if (PyModule_Check(object_) && is_public(name)) py::handle(object_).attr("__all__").attr("append")(name);
}

void Scope::add_alias(const char* alias, const char* name) const {
  // Read from the dict, since getattr would unwrap a static method.
  add(alias, py::object(py::handle(object_).attr("__dict__")[name]).release().ptr());
}

Module::Module(const char* name) : Scope(modules.at(name).object), public_name_(modules.at(name).public_name) {}

void Module::declare(const char* name, const char* public_name, const char* doc) {
  const py::handle module = modules.empty() ? checked(PyModule_Create(&extension_definition)) : create_submodule(name);
  module.attr("__all__") = py::list();
  if (doc) module.attr("__doc__") = doc;
  modules[name] = {module.ptr(), public_name};
}

void Module::add_function(const char* name, Dispatcher dispatcher, const char* doc) const {
  const Ref module_name(checked(PyModule_GetNameObject(object())));
  add(name, PyCFunction_NewEx(define_method(name, dispatcher, doc), object(), module_name.get()));
}

void Module::add_type(const char* name, PyObject* type) const {
  check_status(PyDict_SetItemString(declared_types(), name, checked(type)));
  if (std::string_view(name).find('.') == std::string_view::npos) return add(name, type);
  nested_types.emplace_back(name, type);
}

PyObject* import_type(const char* module, const char* name) {
  PyObject* type = py::object(py::module_::import(module).attr(name)).release().ptr();
  check_status(PyDict_SetItemString(declared_types(), name, type));
  return type;
}

void place_nested_types() {
  for (const auto& [name, type] : std::exchange(nested_types, {})) {
    const std::size_t dot = name.rfind('.');
    Scope(find_type(name.substr(0, dot).c_str())).add(name.c_str() + dot + 1, type);
  }
}

PyObject* Module::add_exception(const char* name, std::initializer_list<const char*> bases, const char* doc) const {
  py::list base_types;
  for (const char* base : bases) base_types.append(py::handle(find_type(base)));
  const std::string full_name = home_of(name) + "." + name;
  PyObject* type = PyErr_NewExceptionWithDoc(full_name.c_str(), doc, py::tuple(base_types).ptr(), nullptr);
  add_type(name, type);
  return type;
}

std::string Module::home_of(const char* member) const {
  return is_public(member) ? public_name_ : PyModule_GetName(object());
}

PyObject* create_extension(const char* name, void (*fill)()) try {
  if (!modules.empty())
    throw_error(PyExc_ImportError, std::string(name) + " can be initialized only once in a process");
  internals::start();
  extension_definition.m_name = name;
  fill();
  return Py_NewRef(modules.at(name).object);
} catch (...) {
  return raise_current();
}

PyObject* declared_types() {
  static PyObject* types = py::dict(py::arg("__builtins__") = py::module_::import("builtins")).release().ptr();
  return types;
}

PyObject* find_type(const char* name) {
  const py::dict types = py::reinterpret_borrow<py::dict>(declared_types());
  return types.contains(name) ? types[name].ptr() : types["__builtins__"].attr(name).ptr();
}

PyMethodDef* define_method(const char* name, Dispatcher dispatcher, const char* doc, int flags) {
  const auto function = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(dispatcher));
  return new PyMethodDef{name, function, METH_FASTCALL | METH_KEYWORDS | flags, doc};
}

}  // namespace cwrapxx
