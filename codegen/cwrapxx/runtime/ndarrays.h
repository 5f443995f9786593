// The converter of arrays: NumPy's, and anything else with the buffer protocol or DLPack.
#pragma once

#include "array_kinds.h"
#include "base.h"
#include "buffers.h"
#include "ties.h"

namespace cwrapxx {

struct ArrayRequest {
  DType dtype;
  std::size_t alignment;
  std::optional<Shape> shape;
  Order order;  // That of a copy.
  bool writable;
  bool (*has_shape)(const Shape& shape, Shape& wanted);  // Null if the C++ type fixes no size.
  bool (*shows)(const void* data, const Layout& layout);
};

// Gives the object's own memory where that will do, and otherwise a copy. `loading` holds either.
bool load_array(PyObject* object, Loading& loading, const ArrayRequest& request, void*& data, Layout& layout);

// A NumPy array. It takes the reference to `base`, which keeps the memory alive.
PyObject* new_ndarray(DType dtype, void* data, const Layout& layout, bool writable, Ref base);
// The same with a copy of the numbers. If `lent` is given, they are copied back when its loan ends.
PyObject* copy_to_ndarray(DType dtype, const void* data, const Layout& layout, bool writable, PyObject* lent = nullptr);
std::span<const char> footprint(DType dtype, const void* data, const Layout& layout);

// A copy of the memory that lives as long as `held`, and is as well aligned.
char* hold_copy(std::span<const char> memory, Held& held);

template <class T>
using WithoutCArray = std::conditional_t<std::is_array_v<T>, std::array<std::remove_extent_t<T>, std::extent_v<T>>, T>;

enum class Viewing { kIfOwned, kAlways, kNever };

template <class Spec, class V, Viewing kViewing = Viewing::kIfOwned>
struct NDArray {
  using Value = V;
  static constexpr bool kViews = !ArrayKind<V>::kOwns;
  static constexpr bool kBorrows = kViewing == Viewing::kAlways;
  static constexpr DType kDType = dtype_of<typename Spec::Number>();

  template <IsArray U>
  using As = NDArray<Spec, WithoutCArray<U>, kViewing>;
  template <Viewing kOther>
  using With = NDArray<Spec, V, kOther>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    using Kind = ArrayKind<V>;
    Spec::template require_argument<V>();
    constexpr bool kWritable = !std::is_const_v<typename Spec::Element>;
    static constexpr ArrayRequest kRequest{
        kDType,    alignof(typename Spec::Number),           Spec::kShape, Kind::order(Spec::kOrder),
        kWritable, Kind::kShape ? has_shape_of<V> : nullptr, Kind::shows};
    // A V that copies the numbers needs them no longer than this.
    Held briefly;
    Held* const outer = std::exchange(loading.held, kViews ? loading.held : &briefly);
    void* data = nullptr;
    Layout layout;
    const bool loaded = load_array(object, loading, kRequest, data, layout);
    loading.held = outer;
    if (!loaded) return std::nullopt;
    return Kind::make(static_cast<typename Kind::Element*>(data), layout);
  }

  template <class Source>
  static PyObject* wrap(Source&& source, PyObject* owner, const std::optional<Shape>& shape = Spec::kShape) {
    using Plain = std::remove_cvref_t<Source>;
    if constexpr (IsLazy<Plain>) {
      return wrap(typename Plain::PlainObject(source), owner, shape);
    } else if constexpr (ArrayKind<Plain>::kOwns && !std::is_lvalue_reference_v<Source>) {
      Spec::template require_numbers<Plain>();
      auto* moved = new Plain(std::forward<Source>(source));
      Ref base(own(moved));
      return new_ndarray(kDType, std::data(*moved), layout_of(*moved, shape), true, std::move(base));
    } else {
      Spec::template require_numbers<Plain>();
      return wrap_view(source, owner, layout_of(source, shape));
    }
  }

  // Assigning a field must not move memory that an array shows. Gives whether it has done the assignment.
  template <class Field>
  static bool overwrite(PyObject* owner, Field& field, const V& value) {
    if constexpr (std::is_same_v<Field, V> && ArrayKind<V>::kOwns) {
      const Layout layout = ArrayKind<V>::layout_of(field, kAny);
      if (layout.shape == shape_of(value)) {
        copy_elements(std::data(value), layout, std::data(field), layout);
        return true;
      }
      require_unexported(owner, footprint(kDType, std::data(field), layout));
    }
    return false;
  }

 private:
  template <class Plain>
  static Layout layout_of(const Plain& value, const std::optional<Shape>& shape) {
    return conformed(ArrayKind<Plain>::layout_of(value, Spec::kRank), shape);
  }

  template <class Source>
  static PyObject* wrap_view(Source& source, PyObject* owner, const Layout& layout) {
    using Plain = std::remove_const_t<Source>;
    using Kind = ArrayKind<Plain>;
    constexpr bool kIsConst = std::is_const_v<typename Kind::Element> || (Kind::kOwns && std::is_const_v<Source>);
    void* data = const_cast<void*>(static_cast<const void*>(std::data(source)));
    if constexpr (IsOwnArray<Plain>) {
      if (source.memory()) return new_ndarray(kDType, data, layout, !kIsConst, Ref(own(new Plain(source))));
    }
    if (owner && is_lent(owner)) {
      constexpr bool kIsFilled = !kIsConst && !std::is_const_v<typename Spec::Element>;
      return copy_to_ndarray(kDType, data, layout, kIsFilled, kIsFilled ? owner : nullptr);
    }
    if (kViewing == Viewing::kNever) return copy_to_ndarray(kDType, data, layout, true);
    // As with classes, what a const reference refers to is copied. A copy refuses writes, since they would be lost.
    const bool is_safe = owner && !(Kind::kOwns && kIsConst);
    if ((kViewing == Viewing::kIfOwned && !is_safe) || holds_own_numbers(source)) {
      return copy_to_ndarray(kDType, data, layout, false);
    }
    const bool writable = !kIsConst && !(owner && is_read_only(owner));
    return new_ndarray(kDType, data, layout, writable, export_from(owner, footprint(kDType, data, layout)));
  }
};

template <class V>
std::span<const char> memory_of(const V& array) {
  using Number = std::remove_const_t<typename ArrayKind<V>::Element>;
  return footprint(dtype_of<Number>(), std::data(array), ArrayKind<V>::layout_of(array, kAny));
}

// Makes `input` show a copy if it shares memory with `output`, so that C++ doesn't read what it has just written.
template <class V, class Output>
void keep_apart(V& input, const Output& output, auto& held) {
  if constexpr (Specializes<V, std::optional>) {
    if (input) keep_apart(*input, output, held);
  } else if constexpr (!ArrayKind<V>::kOwns) {
    const std::span<const char> memory = memory_of(input);
    if (!overlap(memory, memory_of(output))) return;
    const Layout layout = ArrayKind<V>::layout_of(input, kAny);
    char* data = hold_copy(memory, held) + (reinterpret_cast<const char*>(std::data(input)) - memory.data());
    // Assigning to one of Eigen's views would write through it.
    input.~V();
    new (std::addressof(input)) V(ArrayKind<V>::make(reinterpret_cast<typename ArrayKind<V>::Element*>(data), layout));
  }
}

template <class Converter>
using BorrowedArray = typename Converter::template With<Viewing::kAlways>;
template <class Converter>
using CopiedArray = typename Converter::template With<Viewing::kNever>;

}  // namespace cwrapxx
