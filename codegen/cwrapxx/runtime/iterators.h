// C++ ranges as Python iterators.
#pragma once

#include <iterator>
#include <memory>
#include <variant>

#include "containers.h"

namespace cwrapxx {

struct Cursor {
  virtual ~Cursor() = default;
  // A new reference, or null at the end.
  virtual PyObject* next(PyObject* owner) = 0;
};

PyObject* make_iterator(std::unique_ptr<Cursor> cursor, PyObject* owner);

template <class Item>
struct Iterator {
  using Value = std::monostate;

  // Python code may change a container between two steps, which would leave C++ iterators dangling. So one that is
  // only referred to is walked by index where it can be, and is otherwise listed at once.
  template <class Range>
  static PyObject* wrap(Range&& range, PyObject* owner) {
    if constexpr (!std::is_lvalue_reference_v<Range>) {
      return make_iterator(std::make_unique<Walk<Range>>(std::move(range)), owner);
    } else {
      if constexpr (std::random_access_iterator<decltype(std::begin(range))>) {
        if (owner) return make_iterator(std::make_unique<Count<Range>>(range), owner);
      }
      return checked(PyObject_GetIter(Ref(List<Item>::wrap(range, owner)).get()));
    }
  }

 private:
  template <class Range>
  struct Walk final : Cursor {
    explicit Walk(Range&& source) : range(std::move(source)), at(std::begin(range)) {}

    PyObject* next(PyObject* owner) override {
      // Advancing late keeps a lazy range from computing an item before it is wanted.
      if (std::exchange(started, true)) ++at;
      return at != std::end(range) ? wrap_element<Item, Range>(*at, owner) : nullptr;
    }

    Range range;
    decltype(std::begin(range)) at;
    bool started = false;
  };

  template <class Reference>
  struct Count final : Cursor {
    explicit Count(Reference source) : range(source) {}

    PyObject* next(PyObject* owner) override {
      if (index >= std::end(range) - std::begin(range)) return nullptr;
      return wrap_element<Item, Reference>(std::begin(range)[index++], owner);
    }

    Reference range;
    std::ptrdiff_t index = 0;
  };
};

}  // namespace cwrapxx
