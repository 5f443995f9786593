#include "instances.h"

#include "errors.h"
#include "gil.h"
#include "registry.h"

namespace cwrapxx {
namespace {

using py::detail::instance;
using py::detail::value_and_holder;
// It always points at the value itself, so pybind11 can read it as a shared pointer to the class.
using SharedHolder = std::shared_ptr<void>;

static_assert(sizeof(InstanceLayout) == sizeof(instance) &&
                  offsetof(InstanceLayout, value) == offsetof(instance, simple_value_holder) &&
                  offsetof(InstanceLayout, weak_references) == offsetof(instance, weakrefs),
              "This version of pybind11 lays out its instances in a way that cwrapxx doesn't know");

instance* as_instance(PyObject* object) { return reinterpret_cast<instance*>(object); }

std::string name_of(PyObject* object) { return Py_TYPE(object)->tp_name; }

void require_value(Located object) {
  if (object.value) return;
  throw_error(PyExc_RuntimeError, std::string("C++ gave a null pointer for a ") + object.info->type->tp_name);
}

// Frees a value that no Python object came to own.
class Orphan {
 public:
  Orphan(Located object, SharedHolder holder) : object_(object), holder_(std::move(holder)) {
    require_value(object);
    if (holder_) return;
    if (!object.info->destroy) throw_error(PyExc_TypeError, "Python can't own an object that has no public destructor");
    if (object.info->holder == Holder::kShared) holder_ = object.info->make_holder(object.value);
  }
  Orphan(const Orphan&) = delete;
  ~Orphan() {
    if (object_.value && object_.info->holder == Holder::kUnique) object_.info->destroy(object_.value);
  }

  void move_into(value_and_holder& slot) {
    void* value = std::exchange(object_.value, nullptr);
    if (object_.info->holder == Holder::kShared) {
      new (&slot.holder<SharedHolder>()) SharedHolder(std::move(holder_), value);
    } else {
      slot.holder<void*>() = value;
    }
    slot.inst->owned = true;
    slot.set_holder_constructed();
  }

 private:
  Located object_;
  SharedHolder holder_;
};

void set_value(value_and_holder& slot, void* value) {
  slot.value_ptr() = value;
  py::detail::register_instance(slot.inst, value, slot.type);
  slot.set_instance_registered();
}

// An object of exactly a declared class has one value, so pybind11's search for its layout can be skipped.
Ref allocate(PyTypeObject* type) {
  Ref object(checked(type->tp_alloc(type, 0)));
  as_instance(object.get())->simple_layout = true;
  return object;
}

value_and_holder only_slot(PyObject* object, const ClassInfo& info) {
  return {as_instance(object), registration_of(info), 0, 0};
}

value_and_holder first_slot(instance* self) { return *py::detail::values_and_holders(self).begin(); }

bool is_kept_alive(PyObject* object) {
  return py::detail::with_internals([object](py::detail::internals& internals) {
    return std::any_of(internals.patients.begin(), internals.patients.end(), [object](const auto& nursed) {
      return std::find(nursed.second.begin(), nursed.second.end(), object) != nursed.second.end();
    });
  });
}

void destroy_holder(value_and_holder& slot, const ClassInfo& info) {
  if (info.holder == Holder::kShared) {
    slot.holder<SharedHolder>().~SharedHolder();
  } else {
    info.destroy(slot.value_ptr());
  }
}

}  // namespace

PyObject* new_instance(PyTypeObject* type, PyObject*, PyObject*) try {
  // A Python subclass has a deallocator of its own, and may have several declared bases.
  if (type->tp_dealloc != py::detail::pybind11_object_dealloc) return py::detail::make_new_instance(type);
  return allocate(type).release();
} catch (...) {
  return raise_current();
}

void finish_instance(instance* self, const void* holder) {
  value_and_holder slot = first_slot(self);
  const ClassInfo& info = *classes_by_registration.at(slot.type);
  const Located object{&info, slot.value_ptr()};
  set_value(slot, object.value);
  if (holder && info.holder == Holder::kShared) {
    Orphan(object, *static_cast<const SharedHolder*>(holder)).move_into(slot);
  } else if (holder || self->owned) {
    if (holder) *static_cast<void**>(const_cast<void*>(holder)) = nullptr;  // Empties the std::unique_ptr.
    Orphan(object, nullptr).move_into(slot);
  }
}

void clear_value(value_and_holder& slot) {
  if (slot.holder_constructed()) {
    const ClassInfo& info = *classes_by_registration.find(slot.type)->second;
    const py::error_scope pending_error;  // A destructor may call Python.
    if (!info.release_gil_in_destructor) {
      destroy_holder(slot, info);
    } else if (!threads_may_be_parked()) {
      ReleasedGil released;
      destroy_holder(slot, info);
    }
    slot.set_holder_constructed(false);
  }
  slot.value_ptr() = nullptr;
}

Located most_derived(Located known, const std::type_info& type, const void* value) {
  if (type == *registration_of(*known.info)->cpptype) return known;
  const auto found = classes_by_cpp_type.find(type);
  if (found == classes_by_cpp_type.end() || !PyType_IsSubtype(found->second->type, known.info->type)) return known;
  return {found->second, const_cast<void*>(value)};
}

void* find_value(PyObject* object, const ClassInfo& info) {
  if (!info.type || !PyObject_TypeCheck(object, info.type)) return nullptr;
  py::detail::values_and_holders slots(object);
  for (const value_and_holder& slot : slots) {
    if (slot.instance_registered() || slots.is_redundant_value_and_holder(slot)) continue;
    throw_error(PyExc_TypeError, "this " + name_of(object) + " has no C++ object: " + slot.type->type->tp_name +
                                     ".__init__() was not called, or C++ has taken the object");
  }
  py::detail::type_caster_generic caster(registration_of(info));
  return caster.load(object, false) ? caster.value : nullptr;
}

std::shared_ptr<void> share_value(PyObject* object) {
  instance* self = as_instance(object);
  // Overrides, owners and kept-alive arguments all hang on the Python object, so C++ must then hold that.
  const bool stands_alone = Py_TYPE(object)->tp_dealloc == py::detail::pybind11_object_dealloc &&
                            self->simple_holder_constructed && !self->has_patients;
  if (!stands_alone) return share_reference(object);
  return value_and_holder(self, nullptr, 0, 0).holder<SharedHolder>();
}

void* give_up_value(PyObject* object, const ClassInfo& info) {
  HeldGil gil;
  void* value = find_value(object, info);
  value_and_holder slot = first_slot(as_instance(object));
  if (Py_TYPE(object) != slot.type->type || !slot.holder_constructed() || slot.inst->has_patients ||
      is_kept_alive(object)) {
    throw_error(PyExc_ValueError,
                "C++ can't take this " + name_of(object) +
                    ": it is borrowed, is tied to the life of another object, or is of a Python subclass");
  }
  py::detail::deregister_instance(slot.inst, slot.value_ptr(), slot.type);
  slot.set_instance_registered(false);
  slot.set_holder_constructed(false);
  slot.value_ptr() = nullptr;
  return value;
}

void initialize(PyObject* self, Located object, std::shared_ptr<void> holder) {
  Orphan orphan(object, std::move(holder));
  value_and_holder slot = as_instance(self)->get_value_and_holder(registration_of(*object.info), false);
  if (!slot.inst) {
    throw_error(PyExc_TypeError, "a " + name_of(self) + " can't be initialized as a " + object.info->type->tp_name);
  }
  if (slot.instance_registered()) throw_error(PyExc_TypeError, "this " + name_of(self) + " is already initialized");
  set_value(slot, object.value);
  orphan.move_into(slot);
}

PyObject* find_wrapper(Located object) {
  return py::detail::with_instance_map(object.value, [&](py::detail::instance_map& instances) -> PyObject* {
    for (auto [at, end] = instances.equal_range(object.value); at != end; ++at) {
      auto* candidate = reinterpret_cast<PyObject*>(at->second);
      // One that nothing refers to is being destroyed.
      if (Py_REFCNT(candidate) > 0 && PyObject_TypeCheck(candidate, object.info->type)) return candidate;
    }
    return nullptr;
  });
}

static PyObject* adopt(Located object, Orphan&& orphan) {
  Ref wrapper = allocate(object.info->type);
  value_and_holder slot = only_slot(wrapper.get(), *object.info);
  set_value(slot, object.value);
  orphan.move_into(slot);
  return wrapper.release();
}

PyObject* wrap_new(Located object) { return adopt(object, Orphan(object, nullptr)); }

PyObject* wrap_owned(Located object, std::shared_ptr<void> holder) {
  if (PyObject* existing = find_wrapper(object)) {
    value_and_holder slot = first_slot(as_instance(existing));
    if (slot.holder_constructed()) return Py_NewRef(existing);
    if (Py_IS_TYPE(existing, object.info->type)) {
      Orphan(object, std::move(holder)).move_into(slot);
      return Py_NewRef(existing);
    }
  }
  return adopt(object, Orphan(object, std::move(holder)));
}

PyObject* wrap_borrowed(Located object, PyObject* owner) {
  require_value(object);
  if (PyObject* existing = find_wrapper(object)) return Py_NewRef(existing);
  Ref wrapper = allocate(object.info->type);
  value_and_holder slot = only_slot(wrapper.get(), *object.info);
  set_value(slot, object.value);
  if (owner) keep_alive(wrapper.get(), owner);
  return wrapper.release();
}

void keep_alive(PyObject* nurse, PyObject* patient) {
  if (nurse != Py_None && patient != Py_None && nurse != patient) py::detail::add_patient(nurse, patient);
}

}  // namespace cwrapxx
