// `copy.copy` and `copy.deepcopy` of objects of declared classes.
#pragma once

#include "instances.h"
#include "scope.h"

// Whether a member function is known to return an object by value, or a container that holds objects by value.
#define CWRAPXX_GIVES_VALUE(Class, ...) \
  []<class T>(T*) { return requires { cwrapxx::require_value_result(&T::__VA_ARGS__); }; }(static_cast<Class*>(nullptr))

namespace cwrapxx {

template <class T>
concept HasItems = requires { typename T::allocator_type; };

template <class T>
concept HoldsValues =
    HasItems<T> && std::is_class_v<typename T::value_type> && !requires { typename T::value_type::element_type; };

template <class Result>
concept IsValue = (std::is_class_v<Result> && !HasItems<Result>) || HoldsValues<std::remove_cvref_t<Result>>;

template <IsValue Result, class Owner, class... Parameters>
void require_value_result(Result (Owner::*)(Parameters...));
template <IsValue Result, class Owner, class... Parameters>
void require_value_result(Result (Owner::*)(Parameters...) const);

enum class Copying { kIfTrivial, kIfPossible, kAlways };

// If this fails to compile, C++ claims that the class can be copied when it can't: declare `copy: false`.
// It isn't constexpr, since clang's error would then name neither it nor the declaration.
template <class Class, Copying kCopying, class... Trampoline>
auto copier_unless_copy_is_false() -> void* (*)(const void*) {
  using T = typename Class::Type;
  constexpr bool kIsTrivial = std::is_trivially_copy_constructible_v<T>;
  // A destructor that frees what a bitwise copy shares would free it twice.
  constexpr bool kFreesTwice = std::is_trivially_copy_assignable_v<T> && !std::is_trivially_destructible_v<T>;
  constexpr bool kIsPossible =
      (std::is_copy_constructible_v<T> || ... || std::is_copy_constructible_v<Trampoline>) && !kFreesTwice;
  if constexpr (kCopying == Copying::kAlways || kIsTrivial || (kCopying == Copying::kIfPossible && kIsPossible)) {
    return copy_exactly<T, Trampoline...>;
  } else {
    return nullptr;
  }
}

void add_copy_methods(const Scope& declared);

}  // namespace cwrapxx
