// The C++ types that can stand for an NDArray. This needs neither Python nor Eigen's headers.
//
// ArrayKind<V> has:
//   Element, kOwns             its numbers, and whether it holds them or only shows them
//   kShape, order(declared)    the sizes that the type fixes, and the order of memory that suits it
//   shows(data, layout)        whether a V can be made from that memory as it lies
//   make(data, layout)         the V
//   layout_of(value, rank)     the reverse
#pragma once

#include <optional>

#include "array.h"

namespace cwrapxx {

template <class V>
concept IsOwnArray = requires { V::kArrayOrder; };

template <class V>
concept IsEigen = requires {
  V::RowsAtCompileTime;
  typename V::PlainObject;
};

template <class V>
concept IsFlat = !IsOwnArray<V> && !IsEigen<V> && requires(V& values) {
  requires IsNumber<std::remove_cvref_t<decltype(*std::data(values))>>;
  std::size(values);
};

template <class V>
concept IsArray = IsOwnArray<V> || IsFlat<V> || IsEigen<V>;

template <class V>
struct ArrayKind {
  static_assert(IsArray<V>,
                "An NDArray is a cwrapxx::Array, a std::span, a std::vector, a std::array or one of Eigen's");
};

template <IsOwnArray V>
struct ArrayKind<V> {
  using Element = typename V::element_type;
  static constexpr bool kOwns = false;
  static constexpr std::optional<Shape> kShape = std::nullopt;

  static constexpr Order order(Order) { return V::kArrayOrder; }
  static bool shows(const void*, const Layout& layout) {
    return V::kArrayOrder == Order::kStrided || layout.is_dense(V::kArrayOrder);
  }
  static V make(Element* data, const Layout& layout) { return V(data, layout); }
  static Layout layout_of(const V& value, std::ptrdiff_t) { return value.layout(); }
};

template <IsFlat V>
struct ArrayKind<V> {
  using Element = std::remove_reference_t<decltype(*std::data(std::declval<V&>()))>;
  static constexpr bool kIsFixed = std::is_array_v<V> || requires { std::tuple_size<V>::value; };
  static constexpr bool kOwns = kIsFixed || requires { typename V::allocator_type; };

  static constexpr std::optional<Shape> kShape = [] {
    if constexpr (kIsFixed) return Shape{sizeof(V) / sizeof(Element)};
    if constexpr (requires { V::extent; }) return Shape{static_cast<std::ptrdiff_t>(V::extent)};  // Dynamic is -1.
    return Shape{kAny};
  }();

  static constexpr Order order(Order) { return Order::kC; }
  static bool shows(const void*, const Layout& layout) { return layout.is_dense(Order::kC); }
  static auto make(auto* data, const Layout& layout) {
    const auto size = static_cast<std::size_t>(layout.shape.count());
    if constexpr (kIsFixed) {
      V values;
      std::copy_n(data, size, values.begin());
      return values;
    } else if constexpr (kOwns) {
      return V(data, data + size);
    } else {
      return V(data, size);
    }
  }
  static Layout layout_of(const V& values, std::ptrdiff_t) { return {Shape{std::ssize(values)}, {1}}; }
};

// Eigen's Map and Ref.
template <class V>
struct EigenView;
template <template <class, int, class> class View, class Viewed, int kOptions, class Strides>
struct EigenView<View<Viewed, kOptions, Strides>> {
  using Stride = Strides;
  static constexpr std::uintptr_t kAlignment = kOptions > 0 ? kOptions : 1;
};

template <IsEigen V>
struct ArrayKind<V> {
  using Plain = typename V::PlainObject;
  using Element = std::remove_pointer_t<decltype(std::declval<V&>().data())>;
  static constexpr bool kOwns = std::is_base_of_v<Plain, V>;
  static constexpr bool kIsVector = V::IsVectorAtCompileTime;
  // Eigen's Dynamic is -1 too.
  static constexpr std::optional<Shape> kShape = Shape{V::RowsAtCompileTime, V::ColsAtCompileTime};

  static constexpr Order order(Order) { return V::IsRowMajor ? Order::kC : Order::kF; }

  // A vector may be given with one dimension.
  static Layout as_matrix(const Layout& layout) {
    if (layout.shape.rank != 1) return layout;
    const std::ptrdiff_t size = layout.shape.sizes[0], stride = layout.strides[0];
    return V::RowsAtCompileTime == 1 ? Layout{{1, size}, {size * stride, stride}}
                                     : Layout{{size, 1}, {stride, size * stride}};
  }

  static bool shows(const void* data, const Layout& layout) {
    if constexpr (kOwns) {
      return true;
    } else {
      using Stride = typename EigenView<V>::Stride;
      const Steps steps = steps_of(layout);
      const auto agree = [](std::ptrdiff_t found, std::ptrdiff_t fixed, std::ptrdiff_t usual) {
        return fixed == kAny ? found > 0 : found == (fixed == 0 ? usual : fixed);
      };
      return reinterpret_cast<std::uintptr_t>(data) % EigenView<V>::kAlignment == 0 &&
             agree(steps.inner, Stride::InnerStrideAtCompileTime, 1) &&
             (kIsVector || agree(steps.outer, Stride::OuterStrideAtCompileTime, steps.usual_outer));
    }
  }

  static V make(auto* data, const Layout& given) {
    const Layout layout = as_matrix(given);
    const std::ptrdiff_t rows = layout.shape.sizes[0], columns = layout.shape.sizes[1];
    if constexpr (kOwns) {
      V matrix;
      matrix.resize(rows, columns);
      copy_elements<Element>(data, layout, matrix.data(), Layout::dense(layout.shape, order(Order::kC)));
      return matrix;
    } else if constexpr (std::is_constructible_v<V, Element*, int, int, typename EigenView<V>::Stride>) {
      return V(data, rows, columns, stride_for(steps_of(layout)));
    } else {
      auto map = Plain::Map(data, rows, columns, stride_for(steps_of(layout)));
      return V(map);
    }
  }

  static Layout layout_of(const V& value, std::ptrdiff_t rank) {
    const bool is_line = value.rows() == 1 || value.cols() == 1;
    if (rank == kAny ? kIsVector : rank == 1 && is_line) {
      return {{value.size()}, {value.cols() == 1 ? value.rowStride() : value.colStride()}};
    }
    return {{value.rows(), value.cols()}, {value.rowStride(), value.colStride()}};
  }

 private:
  struct Steps {
    std::ptrdiff_t inner, outer, usual_outer;
  };

  static Steps steps_of(const Layout& given) {
    const Layout layout = as_matrix(given);
    const std::size_t inner = V::IsRowMajor ? 1 : 0, outer = 1 - inner;
    const auto stride = [&](std::size_t axis, std::ptrdiff_t usual) {
      return layout.shape.sizes[axis] > 1 && layout.shape.count() > 0 ? layout.strides[axis] : usual;
    };
    const std::ptrdiff_t step = stride(inner, 1);
    const std::ptrdiff_t usual_outer = std::max<std::ptrdiff_t>(layout.shape.sizes[inner], 1) * step;
    return {step, stride(outer, usual_outer), usual_outer};
  }

  static auto stride_for(Steps steps) {
    using Stride = typename EigenView<V>::Stride;
    constexpr std::ptrdiff_t kInner = Stride::InnerStrideAtCompileTime, kOuter = Stride::OuterStrideAtCompileTime;
    const std::ptrdiff_t inner = kInner == kAny ? steps.inner : kInner, outer = kOuter == kAny ? steps.outer : kOuter;
    if constexpr (std::is_constructible_v<Stride, std::ptrdiff_t, std::ptrdiff_t>) {
      return Stride(outer, inner);
    } else {
      return Stride(kOuter == 0 ? inner : outer);
    }
  }
};

// An Eigen expression that has no memory until it is evaluated.
template <class V>
concept IsLazy = IsEigen<V> && (V::Flags & 0x40) == 0;  // Eigen::DirectAccessBit

// An Eigen::Ref<const T> that was made from an expression holds the result, in a member meant for its subclasses.
template <class V>
struct RefStorage : V {
  static bool is_in_use(const V& view) {
    if constexpr (requires { &RefStorage::m_object; }) {
      return (view.*&RefStorage::m_object).data() == view.data();
    } else {
      return false;
    }
  }
};

// Whether a value that seems to be a view takes its numbers with it when it dies.
template <class V>
bool holds_own_numbers(const V& value) {
  if constexpr (IsEigen<V> && requires { sizeof(EigenView<V>); }) {
    return RefStorage<V>::is_in_use(value);
  } else {
    return false;
  }
}

template <class V>
Shape shape_of(const V& value) {
  return ArrayKind<V>::layout_of(value, kAny).shape;
}

// What a declaration says of an array. The rank and each size may be kAny.
template <class T, Order kDeclaredOrder, std::ptrdiff_t kDeclaredRank, std::ptrdiff_t... kSizes>
struct ArraySpec {
  using Element = T;
  using Number = std::remove_const_t<T>;
  static constexpr Order kOrder = kDeclaredOrder;
  static constexpr std::ptrdiff_t kRank = kDeclaredRank;
  static constexpr std::optional<Shape> kShape = kRank == kAny ? std::nullopt : std::optional(Shape{kSizes...});

  template <class V>
  static constexpr void require_numbers() {
    static_assert(dtype_of<std::remove_const_t<typename ArrayKind<V>::Element>>() == dtype_of<Number>(),
                  "The C++ type holds other numbers than the declared dtype");
  }

  template <class V>
  static constexpr void require_argument() {
    require_numbers<V>();
    using Kind = ArrayKind<V>;
    static_assert(!IsFlat<V> || kRank == 1, "A span or a vector has one dimension; declare NDArray[T, 1]");
    static_assert(!Kind::kOwns || std::is_const_v<T>, "What C++ writes to this copy would be lost; use a view");
    static_assert(Kind::kOwns || std::is_const_v<typename Kind::Element> || !std::is_const_v<T>,
                  "C++ can write to this array; declare it as NDArray[..., writable]");
  }
};

// Whether the sizes that the C++ type fixes allow this shape. `wanted` is what they are, in the same rank.
template <class V>
bool has_shape_of(const Shape& shape, Shape& wanted) {
  using Kind = ArrayKind<V>;
  if (!Kind::kShape) return true;
  wanted = *Kind::kShape;
  if constexpr (IsEigen<V>) {
    if (shape.rank == 1 && V::RowsAtCompileTime == 1) wanted = {V::ColsAtCompileTime};
    if (shape.rank == 1 && V::RowsAtCompileTime != 1 && V::ColsAtCompileTime <= 1) wanted = {V::RowsAtCompileTime};
    const Shape sizes = Kind::as_matrix({shape}).shape;
    const auto exceeds = [](std::ptrdiff_t size, std::ptrdiff_t most) { return most != kAny && size > most; };
    if (exceeds(sizes.sizes[0], V::MaxRowsAtCompileTime) || exceeds(sizes.sizes[1], V::MaxColsAtCompileTime))
      return false;
  }
  return shape.matches(wanted);
}

// The layout of a result in its declared shape. A flat one is cut into that, if no more than one size is free.
inline Layout conformed(Layout layout, const std::optional<Shape>& declared) {
  if (!declared || layout.shape.matches(*declared)) return layout;
  if (layout.shape.rank == 1 && layout.is_dense(Order::kC)) {
    Shape shape = *declared;
    const auto free = std::find(shape.sizes.begin(), shape.sizes.end(), kAny);
    if (free != shape.sizes.end()) {
      *free = 1;
      *free = shape.count() > 0 ? layout.shape.sizes[0] / shape.count() : 0;
    }
    const bool is_known = std::count(shape.sizes.begin(), shape.sizes.end(), kAny) == 0;
    if (is_known && shape.count() == layout.shape.sizes[0]) return Layout::dense(shape, Order::kC);
  }
  throw std::runtime_error("C++ gave an array of shape " + layout.shape.text() + ", and the declared one is " +
                           declared->text());
}

// The memory of an output that the caller has left out, and the V that shows it.
template <class V, class Spec>
auto allocate_for(const Shape& shape) {
  Spec::template require_argument<V>();
  constexpr Order kOrder = ArrayKind<V>::order(Spec::kOrder) == Order::kF ? Order::kF : Order::kC;
  return Array<typename Spec::Number, kOrder>::zeros(shape);
}

template <class V, class Storage>
V view_as(const Storage& storage) {
  using Kind = ArrayKind<V>;
  if (Shape wanted;
      !has_shape_of<V>(storage.layout().shape, wanted) || !Kind::shows(storage.data(), storage.layout())) {
    throw std::invalid_argument("the C++ type of an output can't show an array of shape " +
                                storage.layout().shape.text());
  }
  return Kind::make(reinterpret_cast<typename Kind::Element*>(storage.data()), storage.layout());
}

// A size that several arrays of a call share.
class Size {
 public:
  explicit Size(const char* name) : name_(name) {}

  template <class Whole>
  void set(Whole value) {
    if (std::cmp_less(value, 0) || std::cmp_greater(value, PTRDIFF_MAX)) {
      throw std::invalid_argument(std::string(name_) + " is a size, and can't be " + std::to_string(value));
    }
    agree(static_cast<std::ptrdiff_t>(value), "the call");
  }

  template <class V>
  void match(const V& array, std::size_t axis, std::ptrdiff_t rank, const char* label) {
    agree(ArrayKind<V>::layout_of(array, rank).shape.sizes[axis], label);
  }
  template <class V>
  void match(const std::optional<V>& array, std::size_t axis, std::ptrdiff_t rank, const char* label) {
    if (array) match(*array, axis, rank, label);
  }

  std::ptrdiff_t extent() const { return value_; }
  std::size_t value() const { return value_ == kAny ? 0 : static_cast<std::size_t>(value_); }

 private:
  void agree(std::ptrdiff_t value, const char* label) {
    if (value_ == kAny) {
      value_ = value;
      source_ = label;
    } else if (value != value_) {
      throw std::invalid_argument(std::string(label) + " has the wrong shape: its size " + name_ + " is " +
                                  std::to_string(value) + ", but " + source_ + " has " + name_ + " = " +
                                  std::to_string(value_));
    }
  }

  const char* name_;
  const char* source_ = nullptr;
  std::ptrdiff_t value_ = kAny;
};

}  // namespace cwrapxx
