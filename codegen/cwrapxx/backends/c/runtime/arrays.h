// The converter of arrays. In C they are contiguous, in their declared order.
#pragma once

#include "array_kinds.h"
#include "values.h"

namespace cwrapxx::c {

template <class Spec, class V>
struct NDArray {
  using Value = V;

  static V load(const auto& given) {
    using Kind = ArrayKind<V>;
    Spec::template require_argument<V>();
    const Layout layout = Layout::dense(shape_in(given), Spec::kOrder);
    Shape wanted = Spec::kShape.value_or(Shape());
    if ((Spec::kShape && !layout.shape.matches(wanted)) || !has_shape_of<V>(layout.shape, wanted)) {
      throw BadValue("the array must have the shape " + wanted.text() + ", not " + layout.shape.text());
    }
    checked_span(given.data, static_cast<std::size_t>(layout.shape.count()));
    if (!Kind::shows(given.data, layout)) throw BadValue("C++ needs another order or alignment than the declared one");
    return Kind::make(reinterpret_cast<typename Kind::Element*>(const_cast<typename Spec::Number*>(given.data)),
                      layout);
  }

  template <class Source>
  static void wrap(const Source& source, auto& out, auto from, const std::optional<Shape>& shape = Spec::kShape) {
    if constexpr (IsLazy<Source>) {
      wrap(typename Source::PlainObject(source), out, from, shape);
    } else {
      using Number = typename Spec::Number;
      Spec::template require_numbers<Source>();
      const Layout layout = conformed(ArrayKind<Source>::layout_of(source, Spec::kRank), shape);
      Number* copy = allocate<Number>(static_cast<std::size_t>(layout.shape.count()));
      out.data = copy;
      out.ndim = layout.shape.rank;
      std::copy(layout.shape.sizes.begin(), layout.shape.sizes.end(), out.shape);
      const Layout dense = Layout::dense(layout.shape, Spec::kOrder);
      copy_elements(reinterpret_cast<const Number*>(std::data(source)), layout, copy, dense);
    }
  }

 private:
  static Shape shape_in(const auto& given) {
    if (given.ndim > kMostAxes) throw BadValue("an array has at most 8 dimensions");
    Shape shape;
    for (; shape.rank < given.ndim; ++shape.rank) {
      if (given.shape[shape.rank] > PTRDIFF_MAX) throw BadValue("a size of the array is too large");
      shape.sizes[shape.rank] = static_cast<std::ptrdiff_t>(given.shape[shape.rank]);
    }
    return shape;
  }
};

}  // namespace cwrapxx::c
