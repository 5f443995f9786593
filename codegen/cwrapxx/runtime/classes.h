// Registering a class and its members.
#pragma once

#include <initializer_list>
#include <vector>

#include "instances.h"
#include "scope.h"

namespace cwrapxx {

// In the order of their use in designated initializers.
struct ClassOptions {
  const char* doc = nullptr;
  std::vector<BaseClass> bases = {};
  bool final = false;
  bool has_static_attributes = false;
  bool release_gil_in_destructor = false;
  void (*destroy)(void*) = nullptr;
  void (*visit)(void*, Visitor&) = nullptr;
  getbufferproc get_buffer = nullptr;
  const std::type_info* trampoline = nullptr;
  bool refuses_copies = false;
  void* (*copy)(const void*) = nullptr;
  std::vector<const char*> linked_fields = {};
};

template <class Derived, class Base>
BaseClass base_class() {
  return {&Base::info, [](void* value) -> void* {
            return static_cast<typename Base::Type*>(static_cast<ValueOf<Derived>*>(value));
          }};
}

class Class : public Scope {
 public:
  template <class Declared>
  static Class declare(const Module& module, const char* name, const ClassOptions& options) {
    const newfunc create = [](PyTypeObject* type, PyObject*, PyObject*) { return new_instance(type, Declared::info); };
    const destructor free = [](PyObject* object) { free_instance(object, Declared::info); };
    return Class(module, name, options, describe<Declared>(options.destroy), create, free);
  }

  // Uses the Python class that another extension has made.
  template <class Declared>
  static void adopt(PyObject* type) {
    adopt(type, describe<Declared>(nullptr));
  }

  // A real slot, since `inspect` fails on a class whose __init__ is a built-in method. It is quicker too.
  template <class Declared, Dispatcher kDispatcher>
  void add_initializer(const char* name, const char* doc) const {
    static PyMethodDef* const definition = define_method(name, kDispatcher, doc);
    static constexpr initproc kSlot = [](PyObject* self, PyObject* args, PyObject* keywords) {
      return run_initializer(definition, kDispatcher, self, args, keywords);
    };
    static const newfunc create = type()->tp_new;
    set_initializer(*definition, kSlot);
    // Calling the class skips the tuple of arguments, for as long as nobody has replaced __new__ or __init__.
    type()->tp_vectorcall = [](PyObject* called, PyObject* const* args, std::size_t count, PyObject* keywords) {
      PyTypeObject* own = Declared::info.type;
      if (own->tp_new != create || own->tp_init != kSlot) {
        own->tp_vectorcall = nullptr;
        return PyObject_Vectorcall(called, args, count, keywords);
      }
      Ref self(new_instance(own, Declared::info));
      return self && Ref(kDispatcher(self.get(), args, PyVectorcall_NARGS(count), keywords)) ? self.release() : nullptr;
    };
  }

  void add_method(const char* name, Dispatcher dispatcher, const char* doc) const;
  void add_static_method(const char* name, Dispatcher dispatcher, const char* doc) const;
  void add_property(const char* name, Dispatcher getter, Dispatcher setter, const char* doc) const;
  void add_static_property(const char* name, Dispatcher getter, Dispatcher setter, const char* doc) const;
  void forbid_hashing() const;
  // Pickles through __getstate__ and __setstate__, under every protocol.
  void enable_pickling() const;

 private:
  Class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info, newfunc create,
        destructor free);
  static void adopt(PyObject* type, ClassInfo& info);

  template <class Declared>
  static ClassInfo& describe(void (*destroy)(void*)) {
    using T = typename Declared::Registered;
    ClassInfo& info = Declared::info;
    info.cpp_type = &typeid(T);
    info.size = sizeof(T);
    info.alignment = alignof(T);
    info.holder = Declared::kHolder;
    info.destroy = destroy;
    if constexpr (std::is_same_v<T, typename Declared::Type> && std::is_destructible_v<T>) {
      info.destroy = [](void* value) { std::default_delete<T>()(static_cast<T*>(value)); };
      // Made with the real type, so that std::enable_shared_from_this works.
      info.make_holder = [](void* value) -> std::shared_ptr<void> {
        return std::shared_ptr<T>(static_cast<T*>(value), std::default_delete<T>());
      };
    }
    return info;
  }

  void set_initializer(const PyMethodDef& definition, initproc slot) const;
  static int run_initializer(PyMethodDef* definition, Dispatcher dispatcher, PyObject* self, PyObject* args,
                             PyObject* keywords);
  PyTypeObject* type() const { return reinterpret_cast<PyTypeObject*>(object()); }
};

// `module.Class(a=1, b=2)`, from the attributes with those names.
std::string repr_of(PyObject* self, std::initializer_list<const char*> attributes);

}  // namespace cwrapxx
