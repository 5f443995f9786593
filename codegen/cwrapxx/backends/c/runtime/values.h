// Each type has a converter, a struct with:
//   Value                   the C++ type of an argument
//   load(given)             the Value of a C value, which stays the caller's
//   wrap(value, out, from)  fills the zeroed C value `out`, which can be freed even if this throws
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <variant>

#include "handles.h"

namespace cwrapxx::c {

template <class T>
T* allocate(std::size_t count) {
  void* memory = count ? std::calloc(count, sizeof(T)) : nullptr;
  if (count && !memory) throw std::bad_alloc();
  return static_cast<T*>(memory);
}

inline void deallocate(const void* memory) { std::free(const_cast<void*>(memory)); }

template <class T>
std::span<T> checked_span(T* first, std::size_t length) {
  if (!first && length) throw BadValue("a NULL pointer comes with a length of " + std::to_string(length));
  return {first, length};
}

// A part is moved only out of an expiring whole that owns it. Otherwise it is const, so that it is copied.
template <bool kMoves>
decltype(auto) part(auto& value) {
  if constexpr (kMoves) {
    return std::move(value);
  } else {
    return std::as_const(value);
  }
}

struct None {
  using Value = std::monostate;
};

template <class T>
struct Scalar {
  using Value = T;

  static T load(auto given) { return cast<T>(given); }
  template <class C>
  static void wrap(auto value, C& out, auto) {
    out = cast<C>(value);
  }

 private:
  template <class To, class Given>
  static To cast(Given given) {
    static_assert(!std::is_integral_v<To> || !std::is_floating_point_v<Given>, "C++ gives no whole number here");
    const auto converted = (To)given;  // A pointer may lose its const.
    if constexpr (std::is_integral_v<To> && std::is_integral_v<Given> && !std::is_same_v<To, bool>) {
      if (std::cmp_not_equal(+converted, +given)) {
        throw std::overflow_error(std::to_string(given) + " doesn't fit its type");
      }
    }
    return converted;
  }
};

template <class T>
struct Text {
  using Value = T;

  static T load(const char* given) {
    if (!given) throw BadValue("a string is NULL");
    return T(given);
  }

  template <class Given>
  static void wrap(const Given& value, const char*& out, auto from) {
    if constexpr (std::is_same_v<Given, std::filesystem::path>) {
      wrap(value.string(), out, from);
    } else {
      if constexpr (std::is_pointer_v<Given>) {
        if (!value) throw std::runtime_error("C++ gave a null pointer for a string that is not optional");
      }
      const std::string_view text = value;
      if (text.find('\0') != text.npos) throw std::range_error("C can't hold a string with a null character");
      char* copy = allocate<char>(text.size() + 1);
      text.copy(copy, text.size());
      out = copy;
    }
  }
};

template <class T>
struct Bytes {
  using Value = T;

  static T load(const auto& given) {
    const auto bytes = checked_span(given.length ? reinterpret_cast<const char*>(given.data) : "", given.length);
    if constexpr (std::is_pointer_v<T>) {
      static_assert(sizeof(T) == 0, "bytes from C have no terminator; use std::string_view");
    } else {
      return T(bytes.data(), bytes.data() + bytes.size());
    }
  }

  static void wrap(const auto& value, auto& out, auto) {
    const std::string_view bytes = value;
    auto* copy = allocate<std::uint8_t>(bytes.size());
    std::ranges::copy(bytes, copy);
    out = {copy, bytes.size()};
  }
};

// What inline C++ may ask of a buffer.
class Buffer {
 public:
  using Value = Buffer;

  static Buffer load(const auto& given) {
    return Buffer(checked_span(const_cast<std::uint8_t*>(given.data), given.length));
  }

  void* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }
  std::string_view text() const { return {static_cast<const char*>(data()), size()}; }
  template <class T>
  std::span<T> span() const {
    return {static_cast<T*>(data()), size() / sizeof(T)};
  }

  operator std::string_view() const { return text(); }
  template <class Byte>
    requires(sizeof(Byte) == 1)
  operator std::span<Byte>() const {
    return span<Byte>();
  }

 private:
  explicit Buffer(std::span<std::uint8_t> bytes) : bytes_(bytes) {}
  std::span<std::uint8_t> bytes_;
};

// The header can't know C++'s numbers, so it counts the members from zero.
template <class T, T... kMembers>
struct Enum {
  using Value = T;
  static constexpr std::array kAll{kMembers...};

  static T load(std::int32_t given) {
    if (given < 0 || given >= std::ssize(kAll)) throw BadValue(std::to_string(given) + " is not in the enum");
    return kAll[static_cast<std::size_t>(given)];
  }
  static void wrap(T value, std::int32_t& out, auto) {
    const auto found = std::ranges::find(kAll, value);
    if (found == kAll.end()) throw std::range_error("C++ gave a value that is not in the enum");
    out = static_cast<std::int32_t>(found - kAll.begin());
  }
};

// Likewise, each member has the next bit.
template <class T, T... kMembers>
struct Flags {
  using Value = T;
  static constexpr std::array kAll{static_cast<std::uint64_t>(kMembers)...};

  static T load(std::int32_t given) {
    if (given >> kAll.size()) throw BadValue(std::to_string(given) + " is no combination of the flags");
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < kAll.size(); ++i) bits |= (given >> i & 1) ? kAll[i] : 0;
    return static_cast<T>(bits);
  }
  static void wrap(T value, std::int32_t& out, auto) {
    const auto bits = static_cast<std::uint64_t>(value);
    for (std::size_t i = 0; i < kAll.size(); ++i) out |= (kAll[i] && (bits & kAll[i]) == kAll[i]) << i;
    if (load(out) != value) throw std::range_error("C++ gave a value that is no combination of the flags");
  }
};

template <class Item, class T = std::vector<typename Item::Value>>
struct List {
  using Value = T;

  static T load(const auto& given) {
    const auto items = checked_span(given.items, given.length);
    T list{};
    if constexpr (requires { std::tuple_size<T>::value; }) {
      if (items.size() != list.size()) throw BadValue("the list must have " + std::to_string(list.size()) + " items");
      for (std::size_t i = 0; i < items.size(); ++i) list[i] = Item::load(items[i]);
    } else {
      if constexpr (requires { list.reserve(0); }) list.reserve(items.size());
      for (const auto& item : items) {
        if constexpr (requires { typename T::mapped_type; }) {
          auto [key, value] = Item::load(item);
          list.insert_or_assign(std::move(key), std::move(value));
        } else if constexpr (requires { list.push_back(Item::load(item)); }) {
          list.push_back(Item::load(item));
        } else {
          list.insert(Item::load(item));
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

// Turns a cycle, or endless nesting, into an error before the stack ends.
class Nesting {
 public:
  Nesting() {
    if (depth_ == kLimit) throw BadValue("a value is nested more than " + std::to_string(kLimit) + " levels deep");
    ++depth_;
  }
  Nesting(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  static constexpr int kLimit = 200;
  static inline thread_local int depth_ = 0;
};

// The converter of what an alias or a record is in C. It is specialised later, so that it can name that type.
template <class Named>
struct Target;

template <class Named, class T>
struct Alias {
  using Value = T;

  static T load(const auto& given) {
    const Nesting nesting;
    return Target<Named>::load(given);
  }
  template <class Given>
  static void wrap(Given&& value, auto& out, auto from) {
    const Nesting nesting;
    Target<Named>::wrap(std::forward<Given>(value), out, from);
  }
};

template <class Named, class T, const auto& kUnpack, const auto& kWrap>
struct Record {
  using Value = T;

  static T load(const auto& given) { return kUnpack(Target<Named>::load(given)); }
  static void wrap(T value, auto& out, auto from) { Target<Named>::wrap(kWrap(std::move(value)), out, from); }
};

}  // namespace cwrapxx::c
