// Converters for objects of declared classes.
#pragma once

#include <functional>
#include <memory>
#include <typeinfo>

#include "base.h"

namespace cwrapxx {

enum class Holder { kShared, kUnique };

// A declared class with its C++ type erased. It is filled in when the class is registered.
struct ClassInfo {
  PyTypeObject* type = nullptr;
  void* registration = nullptr;  // pybind11's record of the class.
  Holder holder = Holder::kShared;
  bool release_gil_in_destructor = false;
  void (*destroy)(void*) = nullptr;
  std::shared_ptr<void> (*make_holder)(void*) = nullptr;
};

// The start of pybind11's instances, repeated here so that dispatchers need none of its headers.
struct InstanceLayout {
  PyObject base;
  void* value;
  void* holder[2];
  PyObject* weak_references;
  bool owned : 1;
  bool simple : 1;
  bool has_holder : 1;
  bool registered : 1;
};

// A C++ object and its class.
struct Located {
  const ClassInfo* info;
  void* value;
};

Located most_derived(Located known, const std::type_info& type, const void* value);

// Null if the object is of another class. Throws if it has no C++ value.
void* find_value(PyObject* object, const ClassInfo& info);
std::shared_ptr<void> share_value(PyObject* object);
void* give_up_value(PyObject* object, const ClassInfo& info);

// Each of these owns the value from then on, even if it throws. A null value is an error.
void initialize(PyObject* self, Located object, std::shared_ptr<void> holder = nullptr);
PyObject* wrap_new(Located object);
PyObject* wrap_owned(Located object, std::shared_ptr<void> holder = nullptr);

PyObject* wrap_borrowed(Located object, PyObject* owner);
// The Python object that stands for a C++ one, or null.
PyObject* find_wrapper(Located object);
// `patient` lives as long as `nurse`, an object of a declared class or None.
void keep_alive(PyObject* nurse, PyObject* patient);

// What classes and opaque handles have in common. The tag is complete even where the type is not.
template <class T, class Tag>
struct Bound {
  using Type = T;
  using Registered = Tag;
  static inline ClassInfo info;

  static T* find(PyObject* object) {
    const auto* instance = reinterpret_cast<InstanceLayout*>(object);
    if (Py_IS_TYPE(object, info.type) && instance->registered) [[likely]] {
      return static_cast<T*>(instance->value);
    }
    if (!PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE)) return nullptr;
    return static_cast<T*>(find_value(object, info));
  }

  static Located locate(const T* value) {
    const Located known{&info, const_cast<T*>(value)};
    if constexpr (std::is_polymorphic_v<Tag>) {
      if (value) return most_derived(known, typeid(*value), dynamic_cast<const void*>(value));
    }
    return known;
  }

  static PyObject* take(const T* value) { return wrap_owned(locate(value)); }
  static PyObject* borrow(const T* value, PyObject* owner) { return wrap_borrowed(locate(value), owner); }
  static void initialize(PyObject* self, T* value) { cwrapxx::initialize(self, {&info, value}); }
};

template <class T, Holder kHolding = Holder::kShared>
struct Instance : Bound<T, T> {
  using Value = T;
  using Base = Bound<T, T>;
  static constexpr Holder kHolder = kHolding;

  static T& self(PyObject* object) { return *Base::find(object); }

  static std::optional<Value> load(PyObject* object, Loading&) {
    const T* value = Base::find(object);
    return value ? std::optional<Value>(std::in_place, *value) : std::nullopt;
  }

  template <class Source>
  static PyObject* wrap(Source&& source, PyObject* owner) {
    using Plain = std::remove_cvref_t<Source>;
    if constexpr (A<Source, std::shared_ptr>) {
      return wrap_owned(Base::locate(source.get()), erase(source));
    } else if constexpr (A<Source, std::unique_ptr> && std::is_same_v<Source, Plain>) {
      return Base::take(release(source));
    } else if constexpr (A<Source, std::unique_ptr>) {
      return Base::borrow(source.get(), owner);
    } else if constexpr (std::is_pointer_v<Plain>) {
      return Base::borrow(source, owner);
    } else if constexpr (A<Source, std::reference_wrapper>) {
      return wrap(source.get(), owner);
    } else if constexpr (!std::is_lvalue_reference_v<Source> || kIsCopied<std::remove_reference_t<Source>>) {
      return copy(std::forward<Source>(source));
    } else {
      return Base::borrow(std::addressof(source), owner);
    }
  }

  template <class Source>
  static PyObject* copy(Source&& source) {
    static_assert(std::is_convertible_v<std::remove_cvref_t<Source>*, T*>, "C++ gives another type than declared");
    return wrap_new({&Base::info, new T(std::forward<Source>(source))});
  }

  using Base::initialize;
  static void initialize(PyObject* self, T&& value) { initialize(self, new T(std::move(value))); }
  static void initialize(PyObject* self, const T& value) { initialize(self, new T(value)); }
  static void initialize(PyObject* self, std::unique_ptr<T>&& value) { initialize(self, value.release()); }
  static void initialize(PyObject* self, const std::shared_ptr<T>& value) {
    cwrapxx::initialize(self, {&Base::info, value.get()}, erase(value));
  }

 private:
  // A copy of a polymorphic object could be a slice of it.
  template <class Referent>
  static constexpr bool kIsCopied =
      std::is_const_v<Referent> && std::is_copy_constructible_v<T> && !std::is_polymorphic_v<T>;

  template <class U>
  static std::shared_ptr<void> erase(const std::shared_ptr<U>& value) {
    static_assert(kHolder == Holder::kShared, "A std::shared_ptr can't hold a class that has `holder: unique`");
    return {value, const_cast<std::remove_const_t<U>*>(value.get())};
  }

  template <class U>
  static const T* release(std::unique_ptr<U>& value) {
    return value.release();
  }
};

// Each has a tag of its own, so several Python classes can be handles of one C type.
template <class Declared, class Tag, class T = std::remove_pointer_t<Declared>>
struct Handle : Bound<T, Tag> {
  using Value = T*;
  static constexpr Holder kHolder = Holder::kUnique;

  static T* self(PyObject* object) { return Handle::find(object); }

  static std::optional<Value> load(PyObject* object, Loading&) {
    T* value = Handle::find(object);
    return value ? std::optional(value) : std::nullopt;
  }
  static PyObject* wrap(T* value, PyObject*) { return Handle::take(value); }
  static PyObject* wrap(const T* value, PyObject* owner) { return Handle::borrow(value, owner); }
};

// An argument that refers to Python's own object, as a reference or as a pointer.
template <class Class>
struct Reference {
  using Value = std::reference_wrapper<typename Class::Type>;

  static std::optional<Value> load(PyObject* object, Loading&) {
    auto* value = Class::find(object);
    return value ? std::optional<Value>(*value) : std::nullopt;
  }
};

template <class Class>
struct Address {
  using Value = typename Class::Type*;

  static std::optional<Value> load(PyObject* object, Loading&) {
    Value value = Class::find(object);
    return value ? std::optional(value) : std::nullopt;
  }
};

template <class Class>
struct Shared : Class {
  using Value = std::shared_ptr<typename Class::Type>;
  static constexpr bool kNullable = true;

  static Value self(PyObject* object) { return {share_value(object), Class::find(object)}; }

  static std::optional<Value> load(PyObject* object, Loading&) {
    return Class::find(object) ? std::optional(self(object)) : std::nullopt;
  }
};

// Python gives up the object only as it is passed, so a call that is refused leaves it whole.
template <class Class>
struct Transfer {
  PyObject* object = nullptr;

  template <class U>
  operator std::unique_ptr<U>() const {
    return std::unique_ptr<U>(release());
  }
  operator typename Class::Type*() const
    requires std::is_pointer_v<ValueOf<Class>>
  {
    return release();
  }

  typename Class::Type* release() const {
    return object ? static_cast<typename Class::Type*>(give_up_value(object, Class::info)) : nullptr;
  }
};

template <class Class>
struct Unique : Class {
  using Value = Transfer<Class>;
  static constexpr bool kNullable = true;

  static std::optional<Value> load(PyObject* object, Loading&) {
    return Class::find(object) ? std::optional(Value{object}) : std::nullopt;
  }
};

// The three kinds of declared ownership of a result.
template <class Class>
struct Taken : Class {
  static PyObject* wrap(const typename Class::Type* value, PyObject*) { return Class::take(value); }
};

template <class Class>
struct Borrowed : Class {
  static PyObject* wrap(const typename Class::Type* value, PyObject* owner) { return Class::borrow(value, owner); }
  template <class T>
    requires std::is_convertible_v<T*, const typename Class::Type*>
  static PyObject* wrap(T& value, PyObject* owner) {
    return Class::borrow(std::addressof(value), owner);
  }
  template <class T>
    requires std::is_convertible_v<T*, const typename Class::Type*>
  static PyObject* wrap(T&& temporary, PyObject* owner) = delete;
};

template <class Class>
struct Copied : Class {
  static PyObject* wrap(const typename Class::Type& value, PyObject*) { return Class::copy(value); }
  static PyObject* wrap(const typename Class::Type* value, PyObject*) {
    return value ? Class::copy(*value) : Class::take(value);
  }
};

}  // namespace cwrapxx
