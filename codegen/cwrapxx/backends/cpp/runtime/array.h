// The C++ type of an NDArray that has no `cpp_type`. This needs no Python, so a library's own code may use it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "dtype.h"

namespace cwrapxx {

inline constexpr std::ptrdiff_t kAny = -1;
inline constexpr std::size_t kMostAxes = 8;

enum class Order { kC, kF, kStrided };

struct Shape {
  std::size_t rank = 0;
  std::array<std::ptrdiff_t, kMostAxes> sizes = {};

  constexpr Shape() = default;
  constexpr Shape(std::initializer_list<std::ptrdiff_t> given) : rank(given.size()) {
    if (rank > kMostAxes) throw std::length_error("an array has at most 8 dimensions");
    std::copy(given.begin(), given.end(), sizes.begin());
  }

  bool operator==(const Shape&) const = default;

  std::ptrdiff_t count() const {
    std::ptrdiff_t product = 1;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (__builtin_mul_overflow(product, sizes[axis], &product)) throw std::length_error("the array is too large");
    }
    return product;
  }

  // Whether it has the rank of `pattern`, and each size of it that isn't kAny.
  bool matches(const Shape& pattern) const {
    const auto agree = [](std::ptrdiff_t own, std::ptrdiff_t wanted) { return wanted == kAny || own == wanted; };
    return rank == pattern.rank && std::equal(sizes.begin(), sizes.begin() + rank, pattern.sizes.begin(), agree);
  }

  // As Python shows it.
  std::string text() const {
    std::string listed;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      listed += axis > 0 ? ", " : "";
      listed += sizes[axis] == kAny ? std::string("_") : std::to_string(sizes[axis]);
    }
    return std::string("(").append(listed).append(rank == 1 ? ",)" : ")");
  }
};

struct Layout {
  Shape shape;
  std::array<std::ptrdiff_t, kMostAxes> strides = {};  // In elements.

  static Layout dense(const Shape& shape, Order order) {
    Layout layout{shape};
    std::ptrdiff_t step = 1;
    for (std::size_t count = 0; count < shape.rank; ++count) {
      const std::size_t axis = order == Order::kF ? count : shape.rank - 1 - count;
      layout.strides[axis] = step;
      step *= std::max<std::ptrdiff_t>(shape.sizes[axis], 1);
    }
    return layout;
  }

  // The stride of an axis that has one element says nothing.
  bool is_dense(Order order) const {
    std::ptrdiff_t step = 1;
    for (std::size_t count = 0; count < shape.rank; ++count) {
      const std::size_t axis = order == Order::kF ? count : shape.rank - 1 - count;
      if (shape.sizes[axis] != 1 && strides[axis] != step) return shape.count() == 0;
      step *= shape.sizes[axis];
    }
    return true;
  }
};

// Calls `action` with the offsets of each element in two layouts of one shape.
void for_each_element(const Layout& first, const Layout& second, auto action, std::size_t axis = 0,
                      std::ptrdiff_t first_offset = 0, std::ptrdiff_t second_offset = 0) {
  if (axis == first.shape.rank) return static_cast<void>(action(first_offset, second_offset));
  const bool is_last = axis + 1 == first.shape.rank;
  for (std::ptrdiff_t index = 0; index < first.shape.sizes[axis]; ++index) {
    const std::ptrdiff_t in_first = first_offset + index * first.strides[axis];
    const std::ptrdiff_t in_second = second_offset + index * second.strides[axis];
    if (is_last) {
      action(in_first, in_second);
    } else {
      for_each_element(first, second, action, axis + 1, in_first, in_second);
    }
  }
}

template <class T>
void copy_elements(const T* source, const Layout& from, T* target, const Layout& to) {
  if (from.strides == to.strides && (from.is_dense(Order::kC) || from.is_dense(Order::kF))) {
    std::copy_n(source, from.shape.count(), target);
  } else {
    for_each_element(from, to, [&](std::ptrdiff_t in, std::ptrdiff_t out) { target[out] = source[in]; });
  }
}

// Numbers in up to eight dimensions. A copy shows the same numbers. T is const for an array that C++ only reads.
template <class T, Order kOrder = Order::kC>
class Array {
 public:
  using element_type = T;
  static constexpr Order kArrayOrder = kOrder;

  Array() : layout_{Shape{0}} {}
  // Without `memory`, it is a view of what something else owns.
  Array(T* data, const Layout& layout, std::shared_ptr<void> memory = nullptr)
      : data_(data), layout_(layout), memory_(std::move(memory)) {}

  // A new array, such as `Array<float>::zeros(rows, 3)`.
  template <class... Sizes>
    requires(... && std::is_integral_v<Sizes>)
  static Array zeros(Sizes... sizes) {
    return zeros(Shape{static_cast<std::ptrdiff_t>(sizes)...});
  }
  static Array zeros(const Shape& shape) {
    if (std::any_of(shape.sizes.begin(), shape.sizes.end(), [](auto size) { return size < 0; })) {
      throw std::invalid_argument("an array can't have a negative size");
    }
    void* memory = std::calloc(std::max<std::size_t>(static_cast<std::size_t>(shape.count()), 1), sizeof(T));
    if (!memory) throw std::bad_alloc();
    return {static_cast<T*>(memory), Layout::dense(shape, kOrder), {memory, std::free}};
  }

  T* data() const { return data_; }
  std::size_t size() const { return static_cast<std::size_t>(layout_.shape.count()); }
  std::size_t ndim() const { return layout_.shape.rank; }
  std::size_t shape(std::size_t axis) const { return static_cast<std::size_t>(layout_.shape.sizes.at(axis)); }
  std::ptrdiff_t stride(std::size_t axis) const { return layout_.strides.at(axis); }
  const Layout& layout() const { return layout_; }
  const std::shared_ptr<void>& memory() const { return memory_; }

  // One index for each axis. With fewer, the others are zero, so `&x(row)` is the start of a row.
  template <class... Indices>
  T& operator()(Indices... indices) const {
    std::ptrdiff_t offset = 0;
    [[maybe_unused]] std::size_t axis = 0;
    (..., (offset += static_cast<std::ptrdiff_t>(indices) * layout_.strides[axis++]));
    return data_[offset];
  }

  // These treat it as flat, which a strided one is not.
  T* begin() const
    requires(kOrder != Order::kStrided)
  {
    return data_;
  }
  T* end() const { return begin() + size(); }
  T& operator[](std::size_t index) const { return begin()[index]; }
  template <class U>
    requires(kOrder != Order::kStrided) && std::is_same_v<U, T> && (!std::is_const_v<T>)
  operator std::span<U>() const {
    return {data_, size()};
  }

 private:
  T* data_ = nullptr;
  Layout layout_;
  std::shared_ptr<void> memory_;
};

}  // namespace cwrapxx
