// The types of the numbers in arrays. This needs no Python.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace cwrapxx {

struct DType {
  enum Kind { kBool, kUnsigned, kSigned, kReal, kComplex };

  Kind kind;
  int size;  // In bytes.

  constexpr bool operator==(const DType&) const = default;
  constexpr bool is_whole() const { return kind == kUnsigned || kind == kSigned; }
};

// Spares most glue the header of std::complex.
template <class T>
concept IsComplex = std::is_floating_point_v<typename T::value_type> && requires(T number) { number.imag(); } &&
                    sizeof(T) == 2 * sizeof(typename T::value_type);

template <class T>
concept IsNumber = std::is_arithmetic_v<T> || IsComplex<T>;

template <class T>
constexpr DType dtype_of() {
  constexpr int kSize = sizeof(T);
  if (std::is_same_v<T, bool>) return {DType::kBool, kSize};
  if (std::is_integral_v<T>) return {std::is_signed_v<T> ? DType::kSigned : DType::kUnsigned, kSize};
  return {IsComplex<T> ? DType::kComplex : DType::kReal, kSize};
}

inline constexpr std::pair<DType, const char*> kDTypeNames[] = {
    {{DType::kBool, 1}, "bool"},         {{DType::kSigned, 1}, "int8"},        {{DType::kSigned, 2}, "int16"},
    {{DType::kSigned, 4}, "int32"},      {{DType::kSigned, 8}, "int64"},       {{DType::kUnsigned, 1}, "uint8"},
    {{DType::kUnsigned, 2}, "uint16"},   {{DType::kUnsigned, 4}, "uint32"},    {{DType::kUnsigned, 8}, "uint64"},
    {{DType::kReal, 2}, "float16"},      {{DType::kReal, 4}, "float32"},       {{DType::kReal, 8}, "float64"},
    {{DType::kComplex, 8}, "complex64"}, {{DType::kComplex, 16}, "complex128"}};

// NumPy's name.
constexpr const char* name_of(DType dtype) {
  for (const auto& [known, name] : kDTypeNames) {
    if (known == dtype) return name;
  }
  return "another type";
}

// Whether every value of one type is also one of the other.
constexpr bool widens_to(DType from, DType to) {
  if (from.kind == to.kind) return from.size <= to.size;
  if (from.kind > to.kind) return false;
  const int part = to.kind == DType::kComplex ? to.size / 2 : to.size;
  return from.kind == DType::kBool || (from.is_whole() ? from.size < part : from.size <= part);
}

}  // namespace cwrapxx
