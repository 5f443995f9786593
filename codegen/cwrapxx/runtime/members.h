// Finding the C++ member that a virtual method stands for, even where it is protected or overloaded.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "base.h"

// Defines Name, whose `pick` gives a pointer to the member if a picker accepts exactly one of its overloads.
#define CWRAPXX_MEMBER(Name, Class, member)                                 \
  struct Name {                                                             \
    struct Access : Class::Type {                                           \
      using Class::Type::member;                                            \
    };                                                                      \
    template <class Picker>                                                 \
    static constexpr auto pick() -> decltype(Picker::of(&Access::member)) { \
      return Picker::of(&Access::member);                                   \
    }                                                                       \
  };

namespace cwrapxx {

struct OnlyMember {
  template <class Member>
  static constexpr Member of(Member member) {
    return member;
  }
};

template <class... Parameters>
struct MutatingMember {
  template <class Result, class Owner, bool kNoexcept>
  static constexpr auto of(Result (Owner::*member)(Parameters...) noexcept(kNoexcept)) {
    return member;
  }
};

template <class... Parameters>
struct ConstMember {
  template <class Result, class Owner, bool kNoexcept>
  static constexpr auto of(Result (Owner::*member)(Parameters...) const noexcept(kNoexcept)) {
    return member;
  }
};

// The types that a C++ parameter may have, for each way to declare it.
template <class... Types>
struct OneOf {};

template <class T>
using ValueParameter = OneOf<T, const T&, T&&>;
template <class T>
using ObjectParameter = OneOf<const T&, T&, T>;
template <class T>
using PointerParameter = OneOf<const T*, T*>;
template <class T>
using SharedParameter =
    OneOf<std::shared_ptr<T>, const std::shared_ptr<T>&, std::shared_ptr<const T>, const std::shared_ptr<const T>&>;
template <class T>
using UniqueParameter = OneOf<std::unique_ptr<T>>;
template <class T>
using FilledParameter = OneOf<T*, T&>;
using TextParameter = OneOf<const std::string&, std::string, std::string_view, const char*>;

template <class Name, class Picker>
concept Picks = requires { Name::template pick<Picker>(); };

// Tries each combination of the parameters' types, and gives nullptr if none is that of an overload.
template <class Name, bool kPreferConst, class... Chosen>
constexpr auto find_overload(OneOf<Chosen...>) {
  constexpr bool kHasConst = Picks<Name, ConstMember<Chosen...>>;
  if constexpr (Picks<Name, MutatingMember<Chosen...>> && !(kPreferConst && kHasConst)) {
    return Name::template pick<MutatingMember<Chosen...>>();
  } else if constexpr (kHasConst) {
    return Name::template pick<ConstMember<Chosen...>>();
  } else {
    return nullptr;
  }
}

template <class Name, bool kPreferConst, class... Chosen, class First, class... Others, class... Later>
constexpr auto find_overload(OneOf<Chosen...> chosen, OneOf<First, Others...>, Later... later) {
  using Found = decltype(find_overload<Name, kPreferConst>(OneOf<Chosen..., First>(), later...));
  if constexpr (std::is_null_pointer_v<Found> && sizeof...(Others) > 0) {
    return find_overload<Name, kPreferConst>(chosen, OneOf<Others...>(), later...);
  } else {
    return find_overload<Name, kPreferConst>(OneOf<Chosen..., First>(), later...);
  }
}

template <class Name, bool kPreferConst, class... Parameters>
constexpr auto find_member() {
  if constexpr (Picks<Name, OnlyMember>) {
    return Name::template pick<OnlyMember>();
  } else {
    constexpr auto kFound = find_overload<Name, kPreferConst>(OneOf<>(), Parameters()...);
    static_assert(!std::is_null_pointer_v<std::remove_const_t<decltype(kFound)>>,
                  "No overload of this member takes the declared types; give an argument's C++ type as cpp_type");
    return kFound;
  }
}

}  // namespace cwrapxx
