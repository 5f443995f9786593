// Sizes and indices for inline C++, checked as they change their type.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <utility>

namespace cwrapxx {

template <class Size>
Size size_as(const auto& sequence) {
  if (!std::in_range<Size>(sequence.size())) throw std::overflow_error("an argument is longer than C++ can take");
  return static_cast<Size>(sequence.size());
}

// A negative index counts from the end.
template <class Index>
Index checked_index(const auto& sequence, std::int64_t index) {
  const auto size = static_cast<std::int64_t>(sequence.size());
  if (index < -size || index >= size) throw std::out_of_range("index out of range");
  return static_cast<Index>(index < 0 ? index + size : index);
}

}  // namespace cwrapxx
