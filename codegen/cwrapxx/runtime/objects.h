// Python objects that stand for C++ objects, with the C++ types erased.
#pragma once

#include <memory>
#include <typeinfo>
#include <vector>

#include "base.h"

namespace cwrapxx {

class Visitor;
struct ClassInfo;

enum class Holder { kShared, kUnique };
enum class Access { kWritable, kReadOnly };

struct BaseClass {
  const ClassInfo* info;
  void* (*upcast)(void*);
};

// A declared class. It is filled in when the class is registered.
struct ClassInfo {
  PyTypeObject* type = nullptr;
  void* registration = nullptr;  // pybind11's record of the class.
  const std::type_info* cpp_type = nullptr;
  std::size_t size = 0;
  std::size_t alignment = 0;
  std::vector<BaseClass> bases;
  Holder holder = Holder::kShared;
  bool is_plain = false;  // Its objects have nothing beyond pybind11's own fields.
  bool release_gil_in_destructor = false;
  bool holds_references = false;  // It, or a base, has a `visit`.
  void (*destroy)(void*) = nullptr;
  std::shared_ptr<void> (*make_holder)(void*) = nullptr;
  void (*visit)(void*, Visitor&) = nullptr;
  void* (*copy)(const void*) = nullptr;    // It gives null for an object of a derived class that isn't declared.
  std::vector<const char*> linked_fields;  // Those that a C++ copy shares with its source.
};

// Where an object of exactly a declared class keeps its value and flags. It is measured on import, so that
// dispatchers need none of pybind11's headers.
struct InstanceLayout {
  std::size_t value;
  std::size_t flags;
  unsigned char attached;
  unsigned char writable;  // Where this is not set, `is_read_only` knows.
};
inline InstanceLayout instance_layout;

inline bool has_flag(PyObject* object, unsigned char flag) {
  return (reinterpret_cast<const unsigned char*>(object)[instance_layout.flags] & flag) != 0;
}

// A C++ object and its class.
struct Located {
  const ClassInfo* info;
  void* value;
  Access access = Access::kWritable;
};

Located most_derived(Located known, const std::type_info& type, const void* value);

// Null if the object is of another class. Throws if it has no C++ value.
void* find_value(PyObject* object, const ClassInfo& info);
std::shared_ptr<void> share_value(PyObject* object);
void* give_up_value(PyObject* object, const ClassInfo& info);

// Each of these owns the value from then on, even if it throws. A null value is an error.
void initialize(PyObject* self, const Located& object, std::shared_ptr<void>&& holder = nullptr);
PyObject* wrap_new(const Located& object, std::shared_ptr<void>&& holder = nullptr);
PyObject* wrap_owned(Located object, std::shared_ptr<void> holder = nullptr);

PyObject* wrap_borrowed(Located object, PyObject* owner);
// The object of a Python subclass that stands for a C++ one, or null.
PyObject* find_subclass_object(Located object);

bool is_read_only(PyObject* object);
// `what` is the object's part in the call, such as "Path.add(): argument 'point'".
[[noreturn]] void refuse_write(PyObject* object, const char* what);

// The object is None or of a declared class.
inline void require_writable(PyObject* object, const char* what) {
  if (object == Py_None || has_flag(object, instance_layout.writable)) return;
  if (is_read_only(object)) refuse_write(object, what);
}

// The slots of a declared class.
PyObject* new_instance(PyTypeObject* type, const ClassInfo& info);
void free_instance(PyObject* object, const ClassInfo& info);

}  // namespace cwrapxx
