// `copy.copy` and `copy.deepcopy` of objects of declared classes.
#pragma once

#include "instances.h"
#include "scope.h"

namespace cwrapxx {

enum class Copying { kIfTrivial, kIfPossible, kAlways };

// If this fails to compile, C++ claims that the class can be copied when it can't: declare `copy: false`.
template <class Class, Copying kCopying, class... Trampoline>
constexpr auto copier_unless_copy_is_false() -> void* (*)(const void*) {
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
