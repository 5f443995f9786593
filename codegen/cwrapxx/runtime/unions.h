// Converters for `T | None` and `A | B`.
#pragma once

#include <variant>

#include "base.h"

namespace cwrapxx {

// A pointer, or a value whose converter says so, is None when it is empty, and needs no std::optional.
template <class Converter>
concept Nullable = std::is_pointer_v<ValueOf<Converter>> || Converter::kNullable;

template <class T>
struct Present {
  using Type = T;
};
template <class T>
struct Present<std::optional<T>> {
  using Type = T;
};

template <class Inner, class T = std::conditional_t<Nullable<Inner>, ValueOf<Inner>, std::optional<ValueOf<Inner>>>>
struct Optional : MadeOf<As<Inner, typename Present<T>::Type>> {
  using Value = T;
  using Loaded = cwrapxx::As<Inner, typename Present<T>::Type>;
  static constexpr bool kIsText = IsText<Inner>;

  template <class U>
    requires Specializes<U, std::optional> ||
                 (Nullable<cwrapxx::As<Inner, U>> && std::is_same_v<ValueOf<cwrapxx::As<Inner, U>>, U>)
  using As = Optional<Inner, U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    if (object == Py_None) return std::optional<Value>(std::in_place);
    auto value = Loaded::load(object, loading);
    if (!value) return std::nullopt;
    return std::optional<Value>(std::in_place, std::move(*value));
  }

  template <class Maybe>
  static PyObject* wrap(Maybe&& maybe, PyObject* owner) {
    if (!maybe) return Py_NewRef(Py_None);
    if constexpr (Specializes<Maybe, std::optional>) {
      return Inner::wrap(part_of<Maybe, Inner>(*maybe), owner);
    } else if constexpr (kWrapsPointers || std::is_convertible_v<Maybe, const char*>) {
      return Inner::wrap(std::forward<Maybe>(maybe), owner);
    } else {
      return Inner::wrap(std::as_const(*maybe), owner);
    }
  }

 private:
  static constexpr bool kWrapsPointers = Nullable<Inner> || requires { typename Inner::Type; };
};

// The result of `__next__`. Null with no error set would do for a slot, but not for a method.
template <class Inner>
struct Next {
  template <class Maybe>
  static PyObject* wrap(Maybe&& maybe, PyObject* owner) {
    static_assert(requires { *maybe; }, "__next__ needs an optional or a pointer, which is empty at the end");
    if (maybe) return Optional<Inner>::wrap(std::forward<Maybe>(maybe), owner);
    PyErr_SetNone(PyExc_StopIteration);
    return nullptr;
  }
};

// One member of a union, with its place in the variant.
template <std::size_t kPlace, class Converter>
struct Member {
  static constexpr std::size_t kIndex = kPlace;
  using Declared = Converter;
};

template <class... Types>
std::variant<Types...> variant_base(const std::variant<Types...>&);

// The converter of a member of the union T.
template <class T, class Chosen>
using MemberOf = As<typename Chosen::Declared,
                    std::variant_alternative_t<Chosen::kIndex, decltype(variant_base(std::declval<const T&>()))>>;

// The members come most specific first. T is a std::variant, or a struct derived from one.
template <class T, class... Members>
struct Union : MadeOf<MemberOf<T, Members>...> {
  using Value = T;

  template <class U>
    requires requires(const U& whole) { variant_base(whole); }
  using As = Union<U, Members...>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    std::optional<Value> value;
    const auto try_members = [&] { return (... || load_member<Members>(object, loading, value)); };
    // The members get rounds of their own, up to the one that the call has reached.
    const Loading outer = loading;
    const auto is_last_round = [&] { return !outer.convert || (loading.convert && outer.by_dtype); };
    loading.start_exact();
    bool found = try_members();
    while (!found && !is_last_round() && loading.next_round()) found = try_members();
    loading.convert = outer.convert;
    loading.by_dtype = outer.by_dtype;
    if (found) loading.forget_refusal();
    return value;
  }

  template <class Whole>
  static PyObject* wrap(Whole&& whole, PyObject* owner) {
    static_assert(std::variant_size_v<decltype(variant_base(whole))> == sizeof...(Members),
                  "C++ and the declaration differ in the number of alternatives");
    PyObject* result = nullptr;
    (..., (whole.index() == Members::kIndex && (result = wrap_member<Members>(std::forward<Whole>(whole), owner))));
    if (!result) throw std::bad_variant_access();
    return result;
  }

 private:
  template <class Chosen, class Whole>
  static PyObject* wrap_member(Whole&& whole, PyObject* owner) {
    using Converter = typename Chosen::Declared;
    return Converter::wrap(part_of<Whole, Converter>(std::get<Chosen::kIndex>(whole)), owner);
  }

  template <class Chosen>
  static bool load_member(PyObject* object, Loading& loading, std::optional<Value>& value) {
    auto member = MemberOf<T, Chosen>::load(object, loading);
    if (!member) return false;
    using Variant = decltype(variant_base(*value));
    if constexpr (std::is_aggregate_v<Value>) {
      value.emplace(Value{Variant(std::in_place_index<Chosen::kIndex>, std::move(*member))});
    } else {
      value.emplace(std::in_place_index<Chosen::kIndex>, std::move(*member));
    }
    return true;
  }
};

// Turns endless nesting in a value of a recursive type into a RecursionError. Python's own limit for C code is too
// high from 3.12 on: the stack of a debug build ends first.
class Recursion {
 public:
  Recursion() {
    if (depth_ == kMaxDepth) throw_error(PyExc_RecursionError, "a value is nested more than 500 levels deep");
    ++depth_;
  }
  Recursion(const Recursion&) = delete;
  ~Recursion() { --depth_; }

 private:
  static constexpr int kMaxDepth = 500;
  static inline thread_local int depth_ = 0;
};

}  // namespace cwrapxx
