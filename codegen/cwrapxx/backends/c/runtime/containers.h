// The converters of lists, optionals, tuples and unions, each made from the converters of its parts.
#pragma once

#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <variant>

#include "values.h"

namespace cwrapxx::c {

// A part is moved only out of an expiring whole that owns it. Otherwise it is const, so that it is copied.
template <bool kMoves>
decltype(auto) part(auto& value) {
  if constexpr (kMoves) {
    return std::move(value);
  } else {
    return std::as_const(value);
  }
}

template <class Item, class T = std::vector<typename Item::Value>>
struct List {
  using Value = T;

  static T load(const auto& given) {
    const auto items = checked_span(given.items, given.length);
    T list{};
    if constexpr (requires { std::tuple_size<T>::value; }) {
      if (items.size() != list.size()) throw BadValue("the list must have " + std::to_string(list.size()) + " items");
      for (std::size_t i = 0; i < items.size(); ++i) list[i] = fitted<typename T::value_type>(Item::load(items[i]));
    } else {
      if constexpr (requires { list.reserve(0); }) list.reserve(items.size());
      for (const auto& item : items) {
        if constexpr (requires { typename T::mapped_type; }) {
          auto [key, value] = Item::load(item);
          list.insert_or_assign(fitted<typename T::key_type>(std::move(key)),
                                fitted<typename T::mapped_type>(std::move(value)));
        } else if constexpr (requires { list.push_back(Item::load(item)); }) {
          list.push_back(fitted<typename T::value_type>(Item::load(item)));
        } else {
          list.insert(fitted<typename T::value_type>(Item::load(item)));
        }
      }
    }
    return list;
  }

  template <class Range>
  static void wrap(Range&& range, auto& out, auto from) {
    const auto length = static_cast<std::size_t>(std::ranges::distance(range));
    auto* next = allocate<std::remove_cvref_t<decltype(*out.items)>>(length);
    out = {next, length};
    constexpr bool kMoves = requires { typename Range::allocator_type; };
    for (auto&& item : range) Item::wrap(part<kMoves>(item), *next++, from);
  }
};

template <class Item>
using Set = List<Item, std::set<typename Item::Value>>;
template <class Entry, class Pair = typename Entry::Value>
using Dict = List<Entry, std::map<typename Pair::first_type, typename Pair::second_type>>;

template <class Inner>
concept Nullable = std::is_pointer_v<typename Inner::Value> || Inner::kNullable;

// In C it is a pointer that may be NULL, or a struct with `has_value`.
template <class Inner,
          class T = std::conditional_t<Nullable<Inner>, typename Inner::Value, std::optional<typename Inner::Value>>>
struct Optional {
  using Value = T;

  template <class C>
  static T load(const C& given) {
    if constexpr (std::is_pointer_v<C>) {
      return given ? T(Inner::load(given)) : T();
    } else {
      return given.has_value ? T(Inner::load(given.value)) : T();
    }
  }

  template <class Maybe, class C>
  static void wrap(Maybe&& maybe, C& out, auto from) {
    if (!maybe) return;
    if constexpr (std::is_pointer_v<C>) {
      wrap_present(std::forward<Maybe>(maybe), out, from);
    } else {
      out.has_value = true;
      wrap_present(std::forward<Maybe>(maybe), out.value, from);
    }
  }

 private:
  template <class Maybe>
  static void wrap_present(Maybe&& maybe, auto& out, auto from) {
    if constexpr (requires { maybe.has_value(); }) {
      Inner::wrap(part<!std::is_reference_v<Maybe>>(*maybe), out, from);
    } else if constexpr (Nullable<Inner> || std::is_convertible_v<Maybe, const char*> || requires { Inner::find; }) {
      Inner::wrap(std::forward<Maybe>(maybe), out, from);
    } else {
      Inner::wrap(std::as_const(*maybe), out, from);
    }
  }
};

// A member of a C struct, with its converter. None has no member.
template <class Converter, auto kMember = nullptr>
struct Field {
  using Value = typename Converter::Value;
  static constexpr bool kIsNone = std::is_null_pointer_v<decltype(kMember)>;

  static Value load([[maybe_unused]] const auto& whole) {
    if constexpr (kIsNone) {
      return {};
    } else {
      return Converter::load(whole.*kMember);
    }
  }
  template <class Given>
  static void wrap([[maybe_unused]] Given&& value, [[maybe_unused]] auto& whole, [[maybe_unused]] auto from) {
    if constexpr (!kIsNone) Converter::wrap(std::forward<Given>(value), whole.*kMember, from);
  }
};

// The library's source specialises this for each length that it uses: `of(whole)` ties the parts of a tuple or struct.
template <std::size_t kLength>
struct Parts;

template <class T, class... Fields>
struct TupleAs {
  using Value = T;

  static T load(const auto& given) { return T{Fields::load(given)...}; }

  template <class Whole>
  static void wrap(Whole&& whole, auto& out, auto from) {
    if constexpr (requires { std::tuple_size<std::remove_cvref_t<Whole>>::value; }) {
      // One that holds references doesn't own what they refer to.
      const auto wrap_all = [&]<class... Each>(Each&&... parts) {
        (..., Fields::wrap(part<!std::is_reference_v<Each>>(parts), out, from));
      };
      std::apply(wrap_all, std::forward<Whole>(whole));
    } else {
      const auto wrap_all = [&](auto&... parts) {
        (..., Fields::wrap(part<!std::is_reference_v<Whole>>(parts), out, from));
      };
      std::apply(wrap_all, Parts<sizeof...(Fields)>::of(whole));
    }
  }
};

template <class... Fields>
using Tuple = TupleAs<std::tuple<typename Fields::Value...>, Fields...>;
template <class Key, class Mapped>
using Entry = TupleAs<std::pair<typename Key::Value, typename Mapped::Value>, Key, Mapped>;

template <class... Alternatives>
std::variant<Alternatives...> as_variant(const std::variant<Alternatives...>&);

// T is a std::variant, or a struct derived from one.
template <class T, class... Fields>
struct UnionAs {
  using Value = T;
  using Variant = decltype(as_variant(std::declval<T>()));
  template <std::size_t kPlace>
  using FieldAt = std::tuple_element_t<kPlace, std::tuple<Fields...>>;

  template <std::size_t kPlace = 0>
  static T load(const auto& given) {
    if constexpr (kPlace == sizeof...(Fields)) {
      throw BadValue(std::to_string(given.kind) + " is not a kind of this union");
    } else if (std::cmp_not_equal(given.kind, kPlace)) {
      return load<kPlace + 1>(given);
    } else if constexpr (std::is_aggregate_v<T>) {
      return T{Variant(std::in_place_index<kPlace>, FieldAt<kPlace>::load(given))};
    } else {
      return T(std::in_place_index<kPlace>, FieldAt<kPlace>::load(given));
    }
  }

  template <std::size_t kPlace = 0, class Whole>
  static void wrap(Whole&& whole, auto& out, auto from) {
    static_assert(std::variant_size_v<decltype(as_variant(whole))> == sizeof...(Fields),
                  "the C++ variant doesn't have the declared number of members");
    if constexpr (kPlace + 1 < sizeof...(Fields)) {
      if (whole.index() != kPlace) return wrap<kPlace + 1>(std::forward<Whole>(whole), out, from);
    }
    out.kind = kPlace;
    FieldAt<kPlace>::wrap(part<!std::is_reference_v<Whole>>(std::get<kPlace>(whole)), out, from);
  }
};

template <class... Fields>
using Union = UnionAs<std::variant<typename Fields::Value...>, Fields...>;

}  // namespace cwrapxx::c
