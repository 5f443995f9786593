// Registering a class and its members.
#pragma once

#include <initializer_list>
#include <vector>

#include "instances.h"
#include "scope.h"

namespace cwrapxx {

struct BaseClass {
  const ClassInfo* info;
  void* (*upcast)(void*);
};

// In the order of their use in designated initializers.
struct ClassOptions {
  const char* doc = nullptr;
  std::vector<BaseClass> bases = {};
  bool final = false;
  bool release_gil_in_destructor = false;
  void (*destroy)(void*) = nullptr;
  getbufferproc get_buffer = nullptr;
  const std::type_info* trampoline = nullptr;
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
    using T = typename Declared::Registered;
    ClassInfo& info = Declared::info;
    info.holder = Declared::kHolder;
    info.destroy = options.destroy;
    if constexpr (std::is_same_v<T, typename Declared::Type> && std::is_destructible_v<T>) {
      info.destroy = [](void* value) { std::default_delete<T>()(static_cast<T*>(value)); };
      // Made with the real type, so that std::enable_shared_from_this works.
      info.make_holder = [](void* value) -> std::shared_ptr<void> {
        return std::shared_ptr<T>(static_cast<T*>(value), std::default_delete<T>());
      };
    }
    return Class(module, name, options, info, typeid(T), sizeof(T), alignof(T));
  }

  // A real slot, since `inspect` fails on a class whose __init__ is a built-in method. It is quicker too.
  template <Dispatcher kDispatcher>
  void add_initializer(const char* name, const char* doc) const {
    static PyMethodDef* const definition = define_method(name, kDispatcher, doc);
    set_initializer(*definition, [](PyObject* self, PyObject* args, PyObject* keywords) {
      return run_initializer(definition, kDispatcher, self, args, keywords);
    });
  }

  void add_method(const char* name, Dispatcher dispatcher, const char* doc) const;
  void add_static_method(const char* name, Dispatcher dispatcher, const char* doc) const;
  void add_property(const char* name, Dispatcher getter, Dispatcher setter, const char* doc) const;
  void forbid_hashing() const;
  // Pickles through __getstate__ and __setstate__, under every protocol.
  void enable_pickling() const;

 private:
  Class(const Module& module, const char* name, const ClassOptions& options, ClassInfo& info,
        const std::type_info& cpp_type, std::size_t size, std::size_t alignment);

  void set_initializer(const PyMethodDef& definition, initproc slot) const;
  static int run_initializer(PyMethodDef* definition, Dispatcher dispatcher, PyObject* self, PyObject* args,
                             PyObject* keywords);
  PyTypeObject* type() const { return reinterpret_cast<PyTypeObject*>(object()); }
};

// `module.Class(a=1, b=2)`, from the attributes with those names.
std::string repr_of(PyObject* self, std::initializer_list<const char*> attributes);

}  // namespace cwrapxx
