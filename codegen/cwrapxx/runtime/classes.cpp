#include "classes.h"

#include "buffers.h"
#include "errors.h"
#include "registry.h"

namespace cwrapxx {
namespace {

// py::class_ without its template parameters, which are what make it slow to compile.
struct ErasedClass : py::detail::generic_type {
  explicit ErasedClass(const py::detail::type_record& record) { initialize(record); }
};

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

// pybind11 looks a polymorphic object up by its dynamic type, which for a Python subclass is the trampoline.
void register_trampoline(const std::type_info& trampoline, const ClassInfo& info) {
  classes_by_cpp_type[trampoline] = &info;
  py::detail::with_internals(
      [&](py::detail::internals& internals) { internals.registered_types_cpp[trampoline] = registration_of(info); });
}

PyObject* create_class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info,
                       py::detail::type_record& record) {
  const bool shared = info.holder == Holder::kShared;
  // pybind11 names a class after its scope, so the scope is a stand-in that has the public name.
  const auto scope = py::reinterpret_steal<py::object>(checked(PyModule_New(module.home_of(name).c_str())));
  record.scope = scope;
  record.name = name;
  record.doc = options.doc;
  record.holder_size = shared ? sizeof(std::shared_ptr<void>) : sizeof(void*);
  record.holder_enum_v = shared ? py::detail::holder_enum_t::std_shared_ptr : py::detail::holder_enum_t::std_unique_ptr;
  record.init_instance = finish_instance;
  record.dealloc = clear_value;
  record.is_final = options.final;
  // With the plain metaclass, construction is quicker and subclasses can mix in abstract base classes.
  record.metaclass = reinterpret_cast<PyObject*>(&PyType_Type);
  // A base may lie at an offset even when it is the only declared one.
  record.multiple_inheritance = !options.bases.empty();
  for (const BaseClass& base : options.bases) record.add_base(*registration_of(*base.info)->cpptype, base.upcast);
  record.custom_type_setup_callback = [&](PyHeapTypeObject* heap_type) {
    heap_type->ht_type.tp_new = new_instance;
    heap_type->ht_type.tp_init = nullptr;  // Inherited, as the stubs say, until the class gets its own.
    heap_type->ht_type.tp_dealloc = py::detail::pybind11_object_dealloc;
    heap_type->ht_type.tp_as_buffer = &heap_type->as_buffer;
    if (options.get_buffer) heap_type->as_buffer = {options.get_buffer, release_view};
  };
  return ErasedClass(record).release().ptr();
}

PyObject* register_class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info,
                         const std::type_info& cpp_type, std::size_t size, std::size_t alignment) {
  py::detail::type_record record;
  record.type = &cpp_type;
  record.type_size = size;
  record.type_align = alignment;
  PyObject* type = create_class(module, name, options, info, record);
  info.type = reinterpret_cast<PyTypeObject*>(type);
  info.registration = py::detail::get_type_info(info.type);
  info.release_gil_in_destructor = options.release_gil_in_destructor;
  classes_by_registration[registration_of(info)] = &info;
  classes_by_cpp_type[cpp_type] = &info;
  if (options.trampoline) register_trampoline(*options.trampoline, info);
  module.add_type(name, Py_NewRef(type));
  return type;
}

}  // namespace

Class::Class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info,
             const std::type_info& cpp_type, std::size_t size, std::size_t alignment)
    : Scope(register_class(module, name, options, info, cpp_type, size, alignment)) {
#if PY_VERSION_HEX < 0x030C0000
  // Later versions add this method themselves, and the stubs promise it.
  const Dispatcher view = [](PyObject* self, PyObject* const*, Py_ssize_t, PyObject*) {
    return PyMemoryView_FromObject(self);
  };
  if (options.get_buffer) add_method("__buffer__", view, "__buffer__($self, flags, /)\n--\n\n");
#endif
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

}  // namespace cwrapxx
