// Converters for objects of declared classes.
#pragma once

#include <functional>
#include <memory>
#include <typeinfo>

#include "objects.h"
#include "ties.h"

namespace cwrapxx {

// What classes and opaque handles have in common. The tag is complete even where the type is not.
template <class T, class Tag>
struct Bound {
  using Type = T;
  using Registered = Tag;
  static inline ClassInfo info;

  static T* find(PyObject* object) {
    if (Py_IS_TYPE(object, info.type) && has_flag(object, instance_layout.attached)) [[likely]] {
      return static_cast<T*>(*reinterpret_cast<void**>(reinterpret_cast<char*>(object) + instance_layout.value));
    }
    if (!PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE)) return nullptr;
    return static_cast<T*>(find_value(object, info));
  }

  static Located locate(const T* value) { return locate(value, Access::kReadOnly); }
  static Located locate(T* value) { return locate(value, Access::kWritable); }

  static PyObject* take(auto* value) { return wrap_owned(locate(value)); }
  static PyObject* borrow(auto* value, PyObject* owner) { return wrap_borrowed(locate(value), owner); }
  static void initialize(PyObject* self, T* value) { cwrapxx::initialize(self, {&info, value}); }

 private:
  static Located locate(const T* value, Access access) {
    const Located known{&info, const_cast<T*>(value), access};
    if constexpr (std::is_polymorphic_v<Tag>) {
      if (value) return most_derived(known, typeid(*value), dynamic_cast<const void*>(value));
    }
    return known;
  }
};

// Copies a T or, failing that, one of the `Derived`. It never makes a slice.
template <class T, class... Derived>
void* copy_exactly(const void* value) {
  const T& source = *static_cast<const T*>(value);
  T* copy = nullptr;
  const auto attempt = [&]<class U>(std::type_identity<U>) {
    if constexpr (!std::is_abstract_v<U>) {
      if (typeid(source) == typeid(U)) copy = new U(static_cast<const U&>(source));
    }
  };
  attempt(std::type_identity<T>());
  (..., attempt(std::type_identity<Derived>()));
  return copy;
}

// Refuses a read-only object where C++ could write through a `Pointee*`.
template <class Pointee>
bool permits(PyObject* object, Loading& loading) {
  if (std::is_const_v<Pointee> || has_flag(object, instance_layout.writable) || !is_read_only(object)) return true;
  loading.explain(PyExc_TypeError, "holds a read-only object, which C++ could change");
  return false;
}

// An argument that refers to Python's own object. The dispatcher checks whether C++ may write to it.
template <class Class>
struct Reference {
  using Value = std::reference_wrapper<typename Class::Type>;

  static std::optional<Value> load(PyObject* object, Loading&) {
    auto* value = Class::find(object);
    return value ? std::optional<Value>(*value) : std::nullopt;
  }
};

// The same for a pointer or a handle, or a std::shared_ptr.
template <class Converter>
struct Unchecked : Converter {
  static constexpr bool kViews = false;

  static std::optional<ValueOf<Converter>> load(PyObject* object, Loading&) { return Converter::refer_to(object); }
};

// A pointer that is stored, or is inside a container.
template <class Class, class Pointee = typename Class::Type>
struct Address {
  using Value = Pointee*;
  static constexpr bool kViews = true;

  static std::optional<Value> refer_to(PyObject* object) {
    Value value = Class::find(object);
    return value ? std::optional(value) : std::nullopt;
  }
  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const auto value = refer_to(object);
    if (!value || !permits<Pointee>(object, loading)) return std::nullopt;
    loading.view(object);
    return value;
  }
};

template <class Class, class Pointee = typename Class::Type>
struct Shared : Class {
  using Value = std::shared_ptr<Pointee>;
  static constexpr bool kNullable = true;
  static constexpr bool kViews = false;

  template <Specializes<std::shared_ptr> U>
  using As = Shared<Class, typename U::element_type>;

  static Value self(PyObject* object) { return {share_value(object), Class::find(object)}; }

  static std::optional<Value> refer_to(PyObject* object) {
    return Class::find(object) ? std::optional(self(object)) : std::nullopt;
  }
  static std::optional<Value> load(PyObject* object, Loading& loading) {
    return Class::find(object) && permits<Pointee>(object, loading) ? std::optional(self(object)) : std::nullopt;
  }
};

template <class Class, class U>
struct PointerConverter {};
template <class Class, class Pointee>
struct PointerConverter<Class, Pointee*> {
  using Type = Address<Class, Pointee>;
};
template <class Class, class Pointee>
struct PointerConverter<Class, std::shared_ptr<Pointee>> {
  using Type = Shared<Class, Pointee>;
};

template <class T, Holder kHolding = Holder::kShared>
struct Instance : Bound<T, T> {
  using Value = T;
  using Base = Bound<T, T>;
  static constexpr Holder kHolder = kHolding;
  static constexpr bool kViews = true;

  template <class U>
  using As = typename PointerConverter<Instance, U>::Type;

  static T& self(PyObject* object) { return *Base::find(object); }

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    static_cast<void>(kIsKnownToBeCopyable);
    const T* value = Base::find(object);
    if (!value) return std::nullopt;
    hold_what_is_kept(object, *loading.held);
    return std::optional<Value>(std::in_place, *value);
  }

  template <class Source>
  static PyObject* wrap(Source&& source, PyObject* owner) {
    using Plain = std::remove_cvref_t<Source>;
    if constexpr (Specializes<Source, std::shared_ptr>) {
      return wrap_owned(Base::locate(source.get()), erase(source));
    } else if constexpr (Specializes<Source, std::unique_ptr> && std::is_same_v<Source, Plain>) {
      return Base::take(release(source));
    } else if constexpr (Specializes<Source, std::unique_ptr>) {
      return Base::borrow(source.get(), owner);
    } else if constexpr (std::is_pointer_v<Plain>) {
      return Base::borrow(source, owner);
    } else if constexpr (Specializes<Source, std::reference_wrapper>) {
      return wrap(source.get(), owner);
    } else if constexpr (!std::is_lvalue_reference_v<Source>) {
      return copy(std::forward<Source>(source));
    } else if constexpr (kIsCopied<std::remove_reference_t<Source>>) {
      return copy_part(source, owner, Access::kReadOnly);
    } else {
      return Base::borrow(std::addressof(source), owner);
    }
  }

  template <class Source>
  static PyObject* copy(Source&& source, Access access = Access::kWritable) {
    static_assert(std::is_convertible_v<std::remove_cvref_t<Source>*, T*>, "C++ gives another type than declared");
    if constexpr (kSharesAllocation) {
      auto made = make([&] { return T(std::forward<Source>(source)); });
      T* value = made.get();
      return wrap_new({&Base::info, value, access}, std::move(made));
    } else {
      return wrap_new({&Base::info, new T(std::forward<Source>(source)), access});
    }
  }

  static PyObject* copy_part(const T& part, PyObject* owner, Access access) {
    static_cast<void>(kIsKnownToBeCopyable);
    Ref copied(copy(part, access));
    if (owner) inherit_from_owner(copied.get(), owner);
    return copied.release();
  }

  // A new object, built in place from what `create` returns.
  template <class Create>
  static auto make(Create create) {
    if constexpr (kSharesAllocation) {
      auto box = std::make_shared<Box>(create);
      T* value = std::addressof(box->value);
      return std::shared_ptr<T>(std::move(box), value);
    } else {
      return new T(create());
    }
  }

  using Base::initialize;
  static void initialize(PyObject* self, T&& value) {
    initialize(self, make([&] { return T(std::move(value)); }));
  }
  static void initialize(PyObject* self, const T& value) { initialize(self, new T(value)); }
  static void initialize(PyObject* self, std::unique_ptr<T>&& value) { initialize(self, value.release()); }
  static void initialize(PyObject* self, std::shared_ptr<T> value) {
    T* address = value.get();
    cwrapxx::initialize(self, {&Base::info, address}, erase(std::move(value)));
  }

 private:
  // The object and its count of owners are allocated as one, unless the class has a stake in either.
  static constexpr bool kSharesAllocation = kHolder == Holder::kShared && !requires(T& value) {
    value.weak_from_this();
  } && !requires { T::operator new(sizeof(T)); };

  // Glue that copies the class anywhere has shown that its copy constructor compiles.
  static inline const bool kIsKnownToBeCopyable = [] {
    if (!Base::info.copy) Base::info.copy = copy_exactly<T>;
    return true;
  }();

  struct Box {
    template <class Create>
    explicit Box(Create& create) : value(create()) {}
    T value;
  };

  // A copy of a polymorphic object could be a slice of it.
  template <class Referent>
  static constexpr bool kIsCopied =
      std::is_const_v<Referent> && std::is_copy_constructible_v<T> && !std::is_polymorphic_v<T>;

  template <class U>
  static std::shared_ptr<void> erase(std::shared_ptr<U> value) {
    static_assert(kHolder == Holder::kShared, "A std::shared_ptr can't hold a class that has `holder: unique`");
    auto* address = const_cast<std::remove_const_t<U>*>(value.get());
    return {std::move(value), address};
  }

  template <class U>
  static U* release(std::unique_ptr<U>& value) {
    return value.release();
  }
};

// Each has a tag of its own, so several Python classes can be handles of one C type.
template <class Declared, class Tag, class T = std::remove_pointer_t<Declared>>
struct Handle : Bound<T, Tag> {
  using Value = T*;
  static constexpr Holder kHolder = Holder::kUnique;
  static constexpr bool kViews = true;

  template <class U>
  using As = typename PointerConverter<Handle, U>::Type;

  static T* self(PyObject* object) { return Handle::find(object); }

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    return Address<Handle>::load(object, loading);
  }
  static PyObject* wrap(T* value, PyObject*) { return Handle::take(value); }
  static PyObject* wrap(const T* value, PyObject* owner) { return Handle::borrow(value, owner); }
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
  static constexpr bool kViews = false;

  template <class>
  using As = Unique;

  static std::optional<Value> load(PyObject* object, Loading&) {
    return Class::find(object) ? std::optional(Value{object}) : std::nullopt;
  }
};

// The three kinds of declared ownership of a result.
template <class Class>
struct Taken : Class {
  static PyObject* wrap(auto* value, PyObject*) { return Class::take(value); }
};

template <class Class>
struct Borrowed : Class {
  static constexpr bool kBorrows = true;

  template <class Source>
  static PyObject* wrap(Source&& source, PyObject* owner) {
    if constexpr (std::is_pointer_v<std::remove_cvref_t<Source>>) {
      return Class::borrow(source, owner);
    } else {
      static_assert(std::is_lvalue_reference_v<Source>, "A temporary can't be borrowed");
      return Class::borrow(std::addressof(source), owner);
    }
  }
};

template <class Class>
struct Copied : Class {
  using T = typename Class::Type;

  static PyObject* wrap(const T& value, PyObject* owner) { return Class::copy_part(value, owner, Access::kWritable); }
  static PyObject* wrap(const T* value, PyObject* owner) { return value ? wrap(*value, owner) : Class::take(value); }
};

// The result of `__copy__`, where a reference can only be meant as the source of a copy.
template <class Class>
struct Duplicate : Class {
  template <class Source>
  static PyObject* wrap(Source&& source, PyObject* owner) {
    if constexpr (std::is_base_of_v<typename Class::Type, std::remove_cvref_t<Source>>) {
      return Class::copy(std::forward<Source>(source));
    } else if constexpr (std::is_pointer_v<std::remove_cvref_t<Source>>) {
      return source == Class::find(owner) ? Class::copy(*source) : Class::take(source);
    } else {
      return Class::wrap(std::forward<Source>(source), owner);
    }
  }
};

}  // namespace cwrapxx
