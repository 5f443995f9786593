// All that the runtime knows of pybind11's private parts. No other file names `py::detail`.
#pragma once

#include <span>
#include <typeindex>
#include <vector>

#include "objects.h"
#include "pybind.h"

static_assert(PYBIND11_VERSION_MAJOR == 3 && PYBIND11_VERSION_MINOR <= 1, "cwrapxx knows pybind11 3.0 and 3.1");

namespace cwrapxx::internals {

using py::detail::instance;
using Registration = py::detail::type_info;
// It always points at the value itself, so pybind11 can read it as a shared pointer to the class.
using SharedHolder = std::shared_ptr<void>;

static_assert(std::is_standard_layout_v<instance>);
static_assert(sizeof(instance::simple_value_holder) == sizeof(void*) + sizeof(SharedHolder),
              "An instance of one class must have room for the value and its holder");
static_assert(sizeof(std::unique_ptr<int>) == sizeof(void*), "A unique holder is written as a plain pointer");

inline instance* as_instance(PyObject* object) { return reinterpret_cast<instance*>(object); }
inline Registration* registration_of(const ClassInfo& info) { return static_cast<Registration*>(info.registration); }

// Sets each flag in a blank instance and sees what changed, so nothing about bit-fields is assumed.
inline InstanceLayout measure_layout() {
  static instance blank;  // All zeroes.
  const auto* bytes = reinterpret_cast<const unsigned char*>(&blank);
  blank.owned = false;
  blank.simple_instance_registered = true;
  const auto is_set = [](unsigned char byte) { return byte != 0; };
  const auto flags = static_cast<std::size_t>(std::find_if(bytes, bytes + sizeof(blank), is_set) - bytes);
  const unsigned char registered = bytes[flags];
  blank.owned = true;
  if (bytes[flags] == registered) throw py::import_error("cwrapxx doesn't know how this pybind11 lays out an instance");
  return {offsetof(instance, simple_value_holder), flags, registered,
          static_cast<unsigned char>(bytes[flags] ^ registered)};
}

// The place of one C++ object in a Python object. A Python class with several declared bases has one for each.
class Slot {
 public:
  explicit Slot(py::detail::value_and_holder place) : place_(place) {}
  // That of an object of exactly a declared class.
  Slot(PyObject* object, const ClassInfo& info) : place_(as_instance(object), registration_of(info), 0, 0) {}

  PyObject* object() const { return reinterpret_cast<PyObject*>(place_.inst); }
  PyTypeObject* type() const { return place_.type->type; }
  std::size_t size() const { return place_.type->type_size; }
  void*& value() const { return place_.value_ptr(); }

  // Whether Python may use the value.
  bool is_attached() const { return place_.instance_registered(); }
  void attach(void* value);
  void detach();

  // Whether the Python object owns the value, alone or not.
  bool is_holding() const { return place_.holder_constructed(); }
  void set_holding(bool holding) { place_.set_holder_constructed(holding); }
  SharedHolder& shared_holder() const { return place_.holder<SharedHolder>(); }
  void*& unique_holder() const { return place_.holder<void*>(); }
  bool has_shared_holder() const { return place_.type->holder_enum_v == py::detail::holder_enum_t::std_shared_ptr; }

  // Destroys the holder, as the extension that binds the class does it.
  void clear() { place_.type->dealloc(place_); }

 private:
  py::detail::value_and_holder place_;
};

// A few things that have been freed, kept so that the next new object needn't allocate them. The GIL guards it.
template <class T>
class Spares {
 public:
  bool is_empty() const { return count_ == 0; }
  bool is_full() const { return count_ == std::size(items_); }
  void put(T&& item) { items_[count_++] = std::move(item); }
  T take() { return std::move(items_[--count_]); }

 private:
  std::size_t count_ = 0;
  T items_[32] = {};
};

// Never destroyed, since objects may be freed after the static ones.
inline auto& spare_entries = *new Spares<py::detail::instance_map::node_type>;
inline Spares<PyObject*> spare_objects;

inline py::detail::internals* all_internals = nullptr;

inline void start() {
  all_internals = &py::detail::get_internals();
  instance_layout = measure_layout();
}

inline void Slot::attach(void* value) {
  place_.value_ptr() = value;
  if (place_.type->simple_ancestors && !spare_entries.is_empty()) {
    auto entry = spare_entries.take();
    entry.key() = value;
    entry.mapped() = place_.inst;
    all_internals->registered_instances.insert(std::move(entry));
  } else {
    py::detail::register_instance(place_.inst, value, place_.type);
  }
  place_.set_instance_registered();
}

inline void Slot::detach() {
  place_.set_instance_registered(false);
  if (place_.type->simple_ancestors && !spare_entries.is_full()) {
    auto entry = all_internals->registered_instances.extract(value());
    if (entry.mapped() == place_.inst) return spare_entries.put(std::move(entry));
    all_internals->registered_instances.insert(std::move(entry));  // Another object at the same address.
  }
  py::detail::deregister_instance(place_.inst, value(), place_.type);
}

inline bool is_instance(PyObject* object) {
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(all_internals->instance_base));
}

inline Slot first_slot(PyObject* object) { return Slot(*py::detail::values_and_holders(object).begin()); }

inline std::vector<Slot> slots_of(PyObject* object) {
  std::vector<Slot> found;
  py::detail::values_and_holders places(object);
  for (const auto& place : places) {
    if (!places.is_redundant_value_and_holder(place)) found.emplace_back(place);
  }
  return found;
}

inline std::optional<Slot> slot_for(PyObject* object, const ClassInfo& info) {
  const auto place = as_instance(object)->get_value_and_holder(registration_of(info), false);
  return place.inst ? std::optional(Slot(place)) : std::nullopt;
}

// A slot that has no usable value, if there is one.
inline std::optional<Slot> empty_slot(PyObject* object) {
  py::detail::values_and_holders places(object);
  for (const auto& place : places) {
    if (!place.instance_registered() && !places.is_redundant_value_and_holder(place)) return Slot(place);
  }
  return std::nullopt;
}

// The address of the part of an object that is of a base class.
inline void* upcast(PyObject* object, const ClassInfo& base) {
  py::detail::type_caster_generic caster(registration_of(base));
  return caster.load(object, false) ? caster.value : nullptr;
}

// The first living Python object for this address that `suits`.
inline PyObject* find_instance(const void* value, auto suits) {
  for (auto [at, end] = all_internals->registered_instances.equal_range(value); at != end; ++at) {
    auto* candidate = reinterpret_cast<PyObject*>(at->second);
    // One that nothing refers to is being destroyed.
    if (Py_REFCNT(candidate) > 0 && suits(candidate)) return candidate;
  }
  return nullptr;
}

// pybind11 frees a value that has a holder whatever this flag says, so it can stand for "held and writable".
inline bool is_owned(PyObject* object) { return as_instance(object)->owned; }
inline void set_owned(PyObject* object, bool owned) { as_instance(object)->owned = owned; }

// Patients are released after the value of their nurse is destroyed. The nurse itself is not read.
inline bool has_patients(PyObject* nurse) { return as_instance(nurse)->has_patients; }
inline std::span<PyObject*> patients_of(const PyObject* nurse) {
  const auto found = all_internals->patients.find(nurse);
  return found == all_internals->patients.end() ? std::span<PyObject*>() : found->second;
}
inline void add_patient(PyObject* nurse, PyObject* patient) { py::detail::add_patient(nurse, patient); }

// An object of exactly a declared class has one value, so pybind11's search for its layout can be skipped.
// The collector is not told of it until it has ties.
inline PyObject* allocate_exact(PyTypeObject* type) {
  PyObject* object =
      spare_objects.is_empty() ? checked(PyObject_GC_New(PyObject, type)) : PyObject_Init(spare_objects.take(), type);
  std::memset(static_cast<void*>(object + 1), 0, sizeof(instance) - sizeof(PyObject));
  as_instance(object)->simple_layout = true;
  return object;
}
inline void free_exact(PyObject* object) {
  if (spare_objects.is_full()) return PyObject_GC_Del(object);
  spare_objects.put(std::move(object));
}
inline bool has_plain_size(PyTypeObject* type) {
  return type->tp_basicsize == sizeof(instance) && !type->tp_dictoffset;
}
inline PyObject* allocate_any(PyTypeObject* type) { return py::detail::make_new_instance(type); }
inline void free_any(PyObject* object) { py::detail::pybind11_object_dealloc(object); }
inline bool needs_full_release(PyObject* object) { return has_patients(object) || as_instance(object)->weakrefs; }

// What py::class_ would instantiate for a class. The first is given the holder, if there is one.
using Finish = void (*)(PyObject* object, void* holder);
using Clear = void (*)(Slot slot);

struct Blueprint {
  py::handle scope;
  const char* name;
  const char* doc;
  py::handle metaclass;
  bool final;
  std::function<void(PyHeapTypeObject*)> set_slots;
};

// Creates the Python class, and completes `info` with it.
template <Finish kFinish, Clear kClear>
void create_class(const Blueprint& blueprint, ClassInfo& info) {
  // py::class_ without its template parameters, which are what make it slow to compile.
  struct ErasedClass : py::detail::generic_type {
    explicit ErasedClass(const py::detail::type_record& record) { initialize(record); }
  };
  using py::detail::holder_enum_t;
  const bool shared = info.holder == Holder::kShared;
  py::detail::type_record record;
  record.scope = blueprint.scope;
  record.name = blueprint.name;
  record.doc = blueprint.doc;
  record.metaclass = blueprint.metaclass;
  record.is_final = blueprint.final;
  record.custom_type_setup_callback = blueprint.set_slots;
  record.type = info.cpp_type;
  record.type_size = info.size;
  record.type_align = info.alignment;
  record.holder_size = shared ? sizeof(SharedHolder) : sizeof(void*);
  record.holder_enum_v = shared ? holder_enum_t::std_shared_ptr : holder_enum_t::std_unique_ptr;
  record.init_instance = [](instance* self, const void* holder) {
    kFinish(reinterpret_cast<PyObject*>(self), const_cast<void*>(holder));
  };
  record.dealloc = [](py::detail::value_and_holder& place) { kClear(Slot(place)); };
  // A base may lie at an offset even when it is the only declared one.
  record.multiple_inheritance = !info.bases.empty();
  for (const BaseClass& base : info.bases) record.add_base(*base.info->cpp_type, base.upcast);
  info.type = reinterpret_cast<PyTypeObject*>(ErasedClass(record).release().ptr());
  info.registration = py::detail::get_type_info(info.type);
}

// Completes `info` with a class that another extension has created. Gives the reason if that can't be done.
inline const char* adopt_class(PyObject* type, ClassInfo& info) {
  using py::detail::holder_enum_t;
  Registration* found = py::detail::get_global_type_info(*info.cpp_type);
  if (!found || reinterpret_cast<PyObject*>(found->type) != type) {
    return "it binds another C++ type, or was built with another version of pybind11 or of the C++ library";
  }
  const auto wanted = info.holder == Holder::kShared ? holder_enum_t::std_shared_ptr : holder_enum_t::std_unique_ptr;
  if (found->holder_enum_v != wanted) return "it has another holder";
  info.type = found->type;
  info.registration = found;
  return nullptr;
}

// pybind11 looks a polymorphic object up by its dynamic type, which for a Python subclass is the trampoline.
inline void register_trampoline(const std::type_info& trampoline, const ClassInfo& info) {
  all_internals->registered_types_cpp[trampoline] = registration_of(info);
}

// As py::native_enum does, so that py::cast knows the enum.
inline void register_enum(const std::type_info& cpp_type, PyObject* type) {
  all_internals->native_enum_type_map[cpp_type] = type;
}

// Call inside a catch block.
inline void run_translators() { py::detail::try_translate_exceptions(); }

}  // namespace cwrapxx::internals

namespace cwrapxx {

// A value from a type's pybind11 caster. It may point into the caster, or into Python objects that the caster made.
template <class T>
std::optional<T> load_with_caster(py::handle object, Loading& loading) {
  using Temporaries = py::detail::loader_life_support;
  if (!loading.held->has_scope()) loading.held->open_scope<Temporaries>();
  auto& caster = loading.held->make<py::detail::make_caster<T>>();
  if (!caster.load(object, loading.convert)) return std::nullopt;
  if (!std::is_default_constructible_v<T> || std::is_trivially_destructible_v<T>) loading.held->mark_viewed();
  try {
    return std::optional<T>(std::in_place, py::detail::cast_op<T>(std::move(caster)));
  } catch (const py::reference_cast_error&) {  // The caster of a class takes None as a null pointer.
    return std::nullopt;
  }
}

template <class T>
PyObject* wrap_with_caster(T&& value) {
  return checked(py::detail::make_caster<T>::cast(std::move(value), py::return_value_policy::move, {}).ptr());
}

}  // namespace cwrapxx
