// Each type has a converter, a struct with:
//   Value                   the C++ type of an argument
//   load(given)             the Value of a C value, which stays the caller's
//   wrap(value, out, from)  fills the zeroed C value `out`, which can be freed even if this throws
// These are the converters of single values.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <span>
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

// A loaded value as the type that holds it inside a container, which may be a narrower number.
template <class T, class Given>
decltype(auto) fitted(Given&& given) {
  if constexpr (std::is_arithmetic_v<T> && std::is_arithmetic_v<std::remove_cvref_t<Given>>) {
    return Scalar<std::remove_const_t<T>>::load(given);
  } else {
    return std::forward<Given>(given);
  }
}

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
      return from(bytes);
    }
  }

  static void wrap(const auto& value, auto& out, auto) {
    const std::string_view bytes = value;
    auto* copy = allocate<std::uint8_t>(bytes.size());
    std::ranges::copy(bytes, copy);
    out = {copy, bytes.size()};
  }

 private:
  static T from(std::span<const char> bytes) {
    if constexpr (std::is_constructible_v<T, const char*, std::size_t>) {
      return T(bytes.data(), bytes.size());
    } else {
      return T(bytes.data(), bytes.data() + bytes.size());
    }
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
    if (size() % sizeof(T) != 0 || (size() > 0 && reinterpret_cast<std::uintptr_t>(data()) % alignof(T) != 0)) {
      throw BadValue("the bytes are not a whole number of aligned items");
    }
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

}  // namespace cwrapxx::c
