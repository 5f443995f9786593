// Objects behind opaque handles. Each handle holds what it needs, so they may be freed in any order.
#pragma once

#include <memory>
#include <vector>

#include "errors.h"

namespace cwrapxx::c {

struct Life {
  std::vector<std::shared_ptr<Life>> kept;  // Destroyed after the object.
  std::shared_ptr<const void> owned;        // Empty where the object is borrowed.
};

struct Handle {
  std::shared_ptr<Life> life = std::make_shared<Life>();
  void* object = nullptr;  // Null once C++ has taken it.
};

inline void keep_alive(const Handle* keeper, const Handle* kept) {
  if (keeper && kept && keeper->life != kept->life) keeper->life->kept.push_back(kept->life);
}

enum class Ownership { kImplied, kCopy, kBorrow, kTake };

// Where a result comes from: its declared ownership, and the handle that owns whatever it borrows.
template <Ownership kOwnership = Ownership::kImplied>
struct From {
  const Handle* owner = nullptr;
};

struct Deleter {
  void (*destroy)(const void*);
  void operator()(const void* object) const {
    if (destroy) destroy(object);
  }
};

template <class T>
inline constexpr bool kIsShared = false;
template <class T>
inline constexpr bool kIsShared<std::shared_ptr<T>> = true;

// `kDestroy` is the destructor of a C library's own handle.
template <class T, auto kDestroy = nullptr>
struct Class {
  static constexpr bool kIsForeign = !std::is_null_pointer_v<decltype(kDestroy)>;
  using Type = T;
  using Value = std::conditional_t<kIsForeign, T*, T>;

  static T* find(const Handle* handle) {
    if (!handle) throw BadValue("a handle is NULL");
    if (!handle->object) throw BadValue("its object has been given to another call");
    return static_cast<T*>(handle->object);
  }

  static decltype(auto) load(const Handle* handle) {
    if constexpr (kIsForeign) {
      return find(handle);
    } else {
      return *find(handle);
    }
  }

  template <class Given, class H, Ownership kOwnership>
  static void wrap(Given&& given, H*& out, From<kOwnership> from) {
    using Plain = std::remove_cvref_t<Given>;
    constexpr bool is_implied = kOwnership == Ownership::kImplied;
    if constexpr (kIsShared<Plain>) {
      hold(std::shared_ptr<const T>(given), out);
    } else if constexpr (requires { typename Plain::deleter_type; }) {
      if constexpr (std::is_lvalue_reference_v<Given>) {
        wrap(given.get(), out, from);
      } else if constexpr (std::is_same_v<Plain, std::unique_ptr<T>>) {
        take(given.release(), out);
      } else {
        hold(std::shared_ptr<const T>(std::shared_ptr<typename Plain::element_type>(std::move(given))), out);
      }
    } else if constexpr (std::is_pointer_v<Plain>) {
      if constexpr (kOwnership == Ownership::kTake || (is_implied && kIsForeign && std::is_same_v<Plain, T*>)) {
        take(const_cast<T*>(static_cast<const T*>(given)), out);
      } else if constexpr (kOwnership == Ownership::kCopy) {
        take(given ? new T(*given) : nullptr, out);
      } else {
        borrow(given, out, from.owner);
      }
    } else if constexpr (kOwnership == Ownership::kBorrow || (is_implied && std::is_convertible_v<Given, T&>)) {
      static_assert(std::is_lvalue_reference_v<Given>, "a temporary can't be borrowed");
      borrow(std::addressof(given), out, from.owner);
    } else {
      take(new T(std::forward<Given>(given)), out);
    }
  }

 private:
  template <class H>
  static void borrow(const T* object, H*& out, const Handle* owner) {
    if (!object) throw std::runtime_error("C++ gave a null pointer for a result that is not optional");
    out = new H;
    out->object = const_cast<T*>(object);
    keep_alive(out, owner);
  }

  static void hold(std::shared_ptr<const T> object, auto*& out) {
    borrow(object.get(), out, nullptr);
    out->life->owned = std::move(object);
  }

  static void take(T* object, auto*& out) {
    const auto destroy = [](const void* address) {
      if constexpr (kIsForeign) {
        kDestroy(static_cast<T*>(const_cast<void*>(address)));
      } else {
        std::default_delete<const T>()(static_cast<const T*>(address));
      }
    };
    hold(object ? std::shared_ptr<T>(object, Deleter{destroy}) : nullptr, out);
  }
};

// An optional argument that refers to the caller's own object.
template <class Class>
struct Address {
  static typename Class::Type* load(const Handle* handle) { return handle ? Class::find(handle) : nullptr; }
};

// An object whose `cpp_type` is a pointer.
template <class Class, class T>
struct Pointer : Class {
  using Value = T;

  static T load(const Handle* handle) { return Class::find(handle); }
};

template <class Class>
struct Shared : Class {
  using Value = std::shared_ptr<typename Class::Type>;
  static constexpr bool kNullable = true;

  static Value load(const Handle* handle) {
    auto* object = Class::find(handle);
    return {handle->life, object};
  }
};

template <class Class>
struct Unique : Class {
  static constexpr bool kNullable = true;

  // The object is given up only as it is passed, so a call that is refused leaves it whole.
  struct Value {
    Handle* handle = nullptr;

    template <class Base>
    operator std::unique_ptr<Base>() const {
      return std::unique_ptr<Base>(release());
    }
    operator typename Class::Type*() const
      requires Class::kIsForeign
    {
      return release();
    }

    typename Class::Type* release() const {
      if (!handle) return nullptr;
      auto* object = Class::find(handle);
      std::get_deleter<Deleter>(handle->life->owned)->destroy = nullptr;
      handle->object = nullptr;
      return object;
    }
  };

  static Value load(Handle* handle) {
    Class::find(handle);
    if (!std::get_deleter<Deleter>(handle->life->owned) || handle->life.use_count() > 1) {
      throw BadValue("its object can't be given away, since it is borrowed or another handle depends on it");
    }
    return {handle};
  }
};

}  // namespace cwrapxx::c
