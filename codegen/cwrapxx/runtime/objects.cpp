#include "objects.h"

#include "errors.h"
#include "gil.h"
#include "registry.h"
#include "ties.h"

namespace cwrapxx {
namespace {

using internals::SharedHolder;
using internals::Slot;

std::string name_of(PyObject* object) { return Py_TYPE(object)->tp_name; }

bool is_of_subclass(PyObject* object) { return !Py_IS_TYPE(object, internals::first_slot(object).type()); }

void require_value(Located object) {
  if (object.value) return;
  throw_error(PyExc_RuntimeError, std::string("C++ gave a null pointer for a ") + object.info->type->tp_name);
}

// Frees a value that no Python object came to own.
class Orphan {
 public:
  Orphan(const Located& object, SharedHolder&& holder) : object_(object), holder_(std::move(holder)) {
    if (!object.value || !holder_) take_ownership();
  }
  Orphan(const Orphan&) = delete;
  ~Orphan() {
    if (object_.value && object_.info->holder == Holder::kUnique) object_.info->destroy(object_.value);
  }

  void move_into(Slot& slot) {
    void* value = std::exchange(object_.value, nullptr);
    if (object_.info->holder == Holder::kShared) {
      new (&slot.shared_holder()) SharedHolder(std::move(holder_), value);
    } else {
      slot.unique_holder() = value;
    }
    slot.set_holding(true);
    internals::set_owned(slot.object(), object_.access == Access::kWritable);
    // The collector reaches what the value holds through its ties.
    if (object_.info->holds_references) ties_of(slot.object());
  }

 private:
  void take_ownership() {
    require_value(object_);
    const ClassInfo& info = *object_.info;
    if (!info.destroy) throw_error(PyExc_TypeError, "Python can't own an object that has no public destructor");
    if (info.holder == Holder::kShared) holder_ = info.make_holder(object_.value);
  }

  Located object_;
  SharedHolder holder_;
};

inline Ref allocate(const ClassInfo& info) {
  if (info.is_plain) return Ref(internals::allocate_exact(info.type));
  Ref object(internals::allocate_any(info.type));
  internals::set_owned(object.get(), false);
  return object;
}

inline void destroy_holder(Slot slot, const ClassInfo& info) {
  if (info.holder == Holder::kShared) {
    slot.shared_holder().~SharedHolder();
  } else {
    info.destroy(slot.value());
  }
}

void destroy_with_care(Slot slot, const ClassInfo& info) {
  const py::error_scope pending_error;  // A destructor may call Python.
  if (!info.release_gil_in_destructor) {
    destroy_holder(slot, info);
  } else if (!threads_may_be_parked()) {
    ReleasedGil released;
    destroy_holder(slot, info);
  }
}

inline void clear_value(Slot& slot, const ClassInfo& info) {
  if (slot.is_holding()) {
    if (info.release_gil_in_destructor || PyErr_Occurred()) {
      destroy_with_care(slot, info);
    } else {
      destroy_holder(slot, info);
    }
    slot.set_holding(false);
  }
  slot.value() = nullptr;
}

// One of a Python subclass is always the same object, since its attributes are part of it.
PyObject* find_owning_wrapper(Located object) {
  return find_wrapper(object, [&](PyObject* candidate) {
    const bool same_access = is_read_only(candidate) == (object.access == Access::kReadOnly);
    return internals::first_slot(candidate).is_holding() && (same_access || is_of_subclass(candidate));
  });
}

PyObject* find_holder(Located object) {
  return find_wrapper(object, [](PyObject* candidate) { return internals::first_slot(candidate).is_holding(); });
}

PyObject* find_borrowed_wrapper(Located object, PyObject* owner) {
  return find_wrapper(object, [&](PyObject* candidate) {
    const Ties* ties = find_ties(candidate);
    if (!ties || !ties->is_borrowed || ties->is_read_only != (object.access == Access::kReadOnly)) return false;
    // C++ may have moved the object to another owner, so one that is tied to some other root won't do.
    PyObject* root = root_of(candidate);
    return !owner || root == candidate || root == root_of(owner) || is_lent(root) || is_lent(owner);
  });
}

}  // namespace

PyObject* new_instance(PyTypeObject* type, const ClassInfo& info) try {
  return type == info.type ? allocate(info).release() : internals::allocate_any(type);
} catch (...) {
  return raise_current();
}

void free_instance(PyObject* object, const ClassInfo& info) {
  const bool is_simple = Py_IS_TYPE(object, info.type) && info.is_plain && !internals::needs_full_release(object);
  if (!is_simple) return internals::free_any(object);
  PyObject_GC_UnTrack(object);
  Slot slot(object, info);
  if (slot.is_attached()) slot.detach();
  clear_value(slot, info);
  internals::free_exact(object);
  Py_DECREF(info.type);
}

void finish_instance(PyObject* self, void* holder) {
  Slot slot = internals::first_slot(self);
  const ClassInfo& info = *registry().classes_by_type.at(slot.type());
  const Located object{&info, slot.value()};
  slot.attach(object.value);
  if (holder && info.holder == Holder::kShared) {
    Orphan(object, SharedHolder(*static_cast<const SharedHolder*>(holder))).move_into(slot);
  } else if (holder || internals::is_owned(self)) {
    if (holder) *static_cast<void**>(holder) = nullptr;  // Empties the std::unique_ptr.
    Orphan(object, nullptr).move_into(slot);
  }
}

void clear_value(Slot slot) {
  if (slot.is_holding() && slot.has_shared_holder() && slot.shared_holder().use_count() > 1) {
    if (const Ties* ties = find_ties(slot.object())) bequeath(*ties, slot.shared_holder());
  }
  clear_value(slot, *registry().classes_by_type.find(slot.type())->second);
}

void detach_values(PyObject* object) {
  for (Slot& slot : internals::slots_of(object)) {
    if (slot.is_attached()) slot.detach();
    if (!slot.is_holding()) slot.value() = nullptr;
  }
}

Located most_derived(Located known, const std::type_info& type, const void* value) {
  if (type == *known.info->cpp_type) return known;
  const auto& classes = registry().classes_by_cpp_type;
  const auto found = classes.find(type);
  if (found == classes.end() || !PyType_IsSubtype(found->second->type, known.info->type)) return known;
  return {found->second, const_cast<void*>(value), known.access};
}

void* find_value(PyObject* object, const ClassInfo& info) {
  if (!info.type || !PyObject_TypeCheck(object, info.type)) return nullptr;
  if (const auto empty = internals::empty_slot(object)) {
    require_unexpired(object);
    throw_error(PyExc_TypeError, "this " + name_of(object) + " has no C++ object: " + empty->type()->tp_name +
                                     ".__init__() was not called, or C++ has taken the object");
  }
  return internals::upcast(object, info);
}

std::shared_ptr<void> share_value(PyObject* object) {
  const Slot slot = internals::first_slot(object);
  if (!slot.is_holding() || !slot.has_shared_holder()) return share_reference(object);
  // Overrides, owners and kept-alive arguments all hang on the Python object, so C++ must then hold that.
  const Ties* ties = find_ties(object);
  const bool stands_alone = Py_IS_TYPE(object, slot.type()) && !(ties && ties->holds_others());
  return stands_alone ? slot.shared_holder() : share_reference(object, slot.shared_holder());
}

void* give_up_value(PyObject* object, const ClassInfo& info) {
  HeldGil gil;
  void* value = find_value(object, info);
  Slot slot = internals::first_slot(object);
  const Ties* ties = find_ties(object);
  const bool is_tied = ties && (ties->holds_others() || !ties->borrowers.empty() || !ties->keepers.empty());
  if (is_of_subclass(object) || !slot.is_holding() || is_tied || is_read_only(object)) {
    throw_error(PyExc_ValueError, "C++ can't take this " + name_of(object) +
                                      ": it is borrowed or read-only, is tied to the life of another object, or is of "
                                      "a Python subclass");
  }
  slot.detach();
  slot.set_holding(false);
  slot.value() = nullptr;
  return value;
}

void initialize(PyObject* self, const Located& object, std::shared_ptr<void>&& holder) {
  Orphan orphan(object, std::move(holder));
  const ClassInfo& info = *object.info;
  auto slot = Py_IS_TYPE(self, info.type) ? Slot(self, info) : internals::slot_for(self, info);
  if (!slot) throw_error(PyExc_TypeError, "a " + name_of(self) + " can't be initialized as a " + info.type->tp_name);
  if (slot->is_attached()) throw_error(PyExc_TypeError, "this " + name_of(self) + " is already initialized");
  if (internals::has_patients(self)) require_unexpired(self);
  slot->attach(object.value);
  orphan.move_into(*slot);
}

PyObject* find_wrapper(Located object, const std::function<bool(PyObject*)>& suits) {
  return internals::find_instance(object.value, [&](PyObject* candidate) {
    return PyObject_TypeCheck(candidate, object.info->type) && suits(candidate);
  });
}

PyObject* find_subclass_object(Located object) { return find_wrapper(object, is_of_subclass); }

PyObject* wrap_new(const Located& object, std::shared_ptr<void>&& holder) {
  Orphan orphan(object, std::move(holder));
  Ref wrapper = allocate(*object.info);
  Slot slot(wrapper.get(), *object.info);
  slot.attach(object.value);
  orphan.move_into(slot);
  return wrapper.release();
}

PyObject* wrap_owned(Located object, std::shared_ptr<void> holder) {
  if (PyObject* existing = find_owning_wrapper(object)) return Py_NewRef(existing);
  PyObject* shared = shared_object(holder);
  if (PyObject* borrowed = find_borrowed_wrapper(object, nullptr)) {
    if (borrowed == shared) return Py_NewRef(borrowed);
    if (!shared && Py_IS_TYPE(borrowed, object.info->type)) {
      Ref promoted(Py_NewRef(borrowed));
      Slot slot(borrowed, *object.info);
      Orphan(object, std::move(holder)).move_into(slot);
      stop_borrowing(borrowed);
      return promoted.release();
    }
  }
  // A second owner of what Python alone owns would free it twice.
  if (!holder && find_holder(object)) return wrap_borrowed(object, nullptr);
  return wrap_new(object, std::move(holder));
}

PyObject* wrap_borrowed(Located object, PyObject* owner) {
  require_value(object);
  if (owner && is_read_only(owner)) object.access = Access::kReadOnly;
  if (PyObject* existing = find_owning_wrapper(object)) return Py_NewRef(existing);
  // Where Python owns the object itself, that is the surest owner.
  if (PyObject* holder = find_holder(object)) owner = holder;
  if (PyObject* existing = find_borrowed_wrapper(object, owner)) {
    Ref same(Py_NewRef(existing));
    if (owner) confirm_owner(existing, owner);
    return same.release();
  }
  const Ref held_owner(Py_XNewRef(owner));  // Allocating may run the collector.
  Ref wrapper = allocate(*object.info);
  Ties& ties = ties_of(wrapper.get());
  ties.is_borrowed = true;
  ties.is_read_only = object.access == Access::kReadOnly;
  Slot(wrapper.get(), *object.info).attach(object.value);
  if (owner) tie_to_owner(wrapper.get(), owner);
  return wrapper.release();
}

bool is_read_only(PyObject* object) {
  if (internals::is_instance(object)) {
    if (internals::is_owned(object)) return false;
    if (internals::first_slot(object).is_holding()) return true;
  }
  const Ties* ties = find_ties(object);
  return ties && ties->is_read_only;
}

void refuse_write(PyObject* object, const char* what) {
  require_unexpired(object);
  throw_error(PyExc_TypeError, std::string(what) + " is a read-only " + name_of(object) +
                                   ", since C++ gave it as const. Change a copy.copy() of it; or, for an item of a "
                                   "field, assign the field");
}

}  // namespace cwrapxx
