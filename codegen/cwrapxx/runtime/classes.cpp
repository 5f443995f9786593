#include "classes.h"

#include "buffers.h"
#include "errors.h"
#include "items.h"
#include "python_helpers.h"
#include "registry.h"

namespace cwrapxx {
namespace {

struct Accessors {
  Dispatcher get;
  Dispatcher set;
};

PyObject* get_property(PyObject* self, void* accessors) {
  return static_cast<Accessors*>(accessors)->get(self, nullptr, 0, nullptr);
}

int set_property(PyObject* self, PyObject* value, void* accessors) {
  if (!value) {
    PyErr_SetString(PyExc_AttributeError, "this attribute can't be deleted");
    return -1;
  }
  return Ref(static_cast<Accessors*>(accessors)->set(self, &value, 1, nullptr)) ? 0 : -1;
}

PyObject* reduce(PyObject* self, PyObject* const*, Py_ssize_t, PyObject*) try {
  const py::object make = py::module_::import("copyreg").attr("__newobj__");
  return py::make_tuple(make, py::make_tuple(py::type::of(self)), py::handle(self).attr("__getstate__")())
      .release()
      .ptr();
} catch (...) {
  return raise_current();
}

py::handle metaclass_for(const ClassOptions& options) {
  if (options.has_static_attributes) return python_helper("HasStaticAttributes");
  for (const BaseClass& base : options.bases) {
    if (!Py_IS_TYPE(base.info->type, &PyType_Type))
      return py::type::handle_of(reinterpret_cast<PyObject*>(base.info->type));
  }
  // With the plain metaclass, construction is quicker and subclasses can mix in abstract base classes.
  return reinterpret_cast<PyObject*>(&PyType_Type);
}

void complete(ClassInfo& info, const ClassOptions& options) {
  info.bases = options.bases;
  info.release_gil_in_destructor = options.release_gil_in_destructor;
  info.visit = options.visit;
  info.holds_references = options.visit != nullptr;
  for (const BaseClass& base : options.bases) info.holds_references |= base.info->holds_references;
  if (options.copy || options.refuses_copies) info.copy = options.copy;
  info.linked_fields = options.linked_fields;
}

PyObject* register_class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info,
                         newfunc create, destructor free) {
  complete(info, options);
  const auto set_slots = [&](PyHeapTypeObject* heap_type) {
    PyTypeObject& type = heap_type->ht_type;
    type.tp_new = create;
    type.tp_dealloc = free;
    type.tp_flags |= Py_TPFLAGS_HAVE_GC;
    type.tp_traverse = visit_instance;
    type.tp_as_buffer = &heap_type->as_buffer;
    if (options.get_buffer) heap_type->as_buffer = {options.get_buffer, release_view};
    if (const char* dot = std::strrchr(name, '.')) Py_SETREF(heap_type->ht_name, PyUnicode_FromString(dot + 1));
  };
  // pybind11 names a class after its scope, so the scope is a stand-in that has the public name.
  const Ref scope(checked(PyModule_New(module.home_of(name).c_str())));
  internals::create_class<finish_instance, clear_value>(
      {scope.get(), name, options.doc, metaclass_for(options), options.final, set_slots}, info);
  info.is_plain = internals::has_plain_size(info.type);
  registry().classes_by_type[info.type] = &info;
  registry().classes_by_cpp_type[*info.cpp_type] = &info;
  if (options.trampoline) {
    registry().classes_by_cpp_type[*options.trampoline] = &info;
    internals::register_trampoline(*options.trampoline, info);
  }
  auto* type = reinterpret_cast<PyObject*>(info.type);
  module.add_type(name, Py_NewRef(type));
  return type;
}

}  // namespace

Class::Class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info, newfunc create,
             destructor free)
    : Scope(register_class(module, name, options, info, create, free)) {
#if PY_VERSION_HEX < 0x030C0000
  // Later versions add this method themselves, and the stubs promise it.
  const Dispatcher view = [](PyObject* self, PyObject* const*, Py_ssize_t, PyObject*) {
    return PyMemoryView_FromObject(self);
  };
  if (options.get_buffer) add_method("__buffer__", view, "__buffer__($self, flags, /)\n--\n\n");
#endif
}

void Class::adopt(PyObject* type, ClassInfo& info) {
  if (const char* reason = internals::adopt_class(type, info)) {
    throw_error(PyExc_ImportError, "can't use " + std::string(py::repr(type)) + " here: " + reason);
  }
  const auto& known = registry().classes_by_type;
  if (const auto found = known.find(info.type); found != known.end()) info = *found->second;
}

void Class::set_initializer(const PyMethodDef& definition, initproc slot) const {
  const wrapperfunc_kwds call_slot = [](PyObject* self, PyObject* args, void* wrapped, PyObject* keywords) {
    return reinterpret_cast<initproc>(wrapped)(self, args, keywords) < 0 ? nullptr : Py_NewRef(Py_None);
  };
  const auto wrapper = reinterpret_cast<wrapperfunc>(reinterpret_cast<void (*)()>(call_slot));
  auto* base =
      new wrapperbase{definition.ml_name, 0, nullptr, wrapper, definition.ml_doc, PyWrapperFlag_KEYWORDS, nullptr};
  add(definition.ml_name, PyDescr_NewWrapper(type(), base, reinterpret_cast<void*>(slot)));
  type()->tp_init = slot;
}

int Class::run_initializer(PyMethodDef* definition, Dispatcher dispatcher, PyObject* self, PyObject* args,
                           PyObject* keywords) {
  if (!keywords) return Ref(dispatcher(self, PySequence_Fast_ITEMS(args), PyTuple_GET_SIZE(args), nullptr)) ? 0 : -1;
  // Python turns the dict into a tuple of names.
  const Ref bound(PyCFunction_New(definition, self));
  return bound && Ref(PyObject_Call(bound.get(), args, keywords)) ? 0 : -1;
}

void Class::add_method(const char* name, Dispatcher dispatcher, const char* doc) const {
  add(name, PyDescr_NewMethod(type(), define_method(name, dispatcher, doc)));
}

void Class::add_static_method(const char* name, Dispatcher dispatcher, const char* doc) const {
  const Ref function(checked(PyCFunction_New(define_method(name, dispatcher, doc, METH_STATIC), object())));
  add(name, PyStaticMethod_New(function.get()));
}

void Class::add_property(const char* name, Dispatcher getter, Dispatcher setter, const char* doc) const {
  auto* accessors = new Accessors{getter, setter};
  add(name,
      PyDescr_NewGetSet(type(), new PyGetSetDef{name, get_property, setter ? set_property : nullptr, doc, accessors}));
}

void Class::add_static_property(const char* name, Dispatcher getter, Dispatcher setter, const char* doc) const {
  const auto function = [name](Dispatcher dispatcher) -> py::object {
    if (!dispatcher) return py::none();
    return py::reinterpret_steal<py::object>(
        checked(PyCFunction_New(define_method(name, dispatcher, nullptr), nullptr)));
  };
  const py::handle attribute = python_helper("StaticAttribute");
  add(name, attribute(name, function(getter), function(setter), doc).release().ptr());
}

void Class::forbid_hashing() const { add("__hash__", Py_NewRef(Py_None)); }

void Class::enable_pickling() const { add_method("__reduce__", reduce, "__reduce__($self, /)\n--\n\n"); }

std::string repr_of(PyObject* self, std::initializer_list<const char*> attributes) {
  std::string fields;
  for (const char* attribute : attributes) {
    fields += (fields.empty() ? "" : ", ") + std::string(attribute) + "=";
    fields += py::repr(py::handle(self).attr(attribute));
  }
  return Py_TYPE(self)->tp_name + ("(" + fields + ")");
}

std::string repr_of_items(PyObject* self) {
  const py::handle object(self);
  const bool is_dict = py::hasattr(object, "items");
  const py::object items = is_dict ? py::object(py::dict(object.attr("items")())) : py::list(py::iter(object));
  return Py_TYPE(self)->tp_name + ("(" + std::string(py::repr(items)) + ")");
}

}  // namespace cwrapxx
