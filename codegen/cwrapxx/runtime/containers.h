// Converters for lists, sets, dicts and tuples.
#pragma once

#include <array>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "base.h"

namespace cwrapxx {

enum class Kind { kList, kTuple, kSet };

// A list or tuple of the object's items, or null if it can't stand for that kind of collection.
Ref items_of(PyObject* object, Kind kind, bool convert);
// An exact dict in the object's order, or null if it is no mapping.
Ref dict_of(PyObject* object, bool convert);
PyObject* list_as(Ref list, Kind kind);

template <class T>
concept TupleLike = requires { std::tuple_size<std::remove_cvref_t<T>>::value; };

// A view such as a span may expire while its elements live on, so only containers give theirs up.
template <class Range>
concept OwnsElements = TupleLike<Range> || requires { typename std::remove_cvref_t<Range>::allocator_type; };

template <class Range>
using ElementSource = std::conditional_t<OwnsElements<Range>, Range, Range&>;

// Wraps what an iterator of a `Range&&` gave.
template <class Converter, class Range, class Element>
PyObject* wrap_element(Element&& element, PyObject* owner) {
  if constexpr (std::is_lvalue_reference_v<Element>) {
    return Converter::wrap(part_of<ElementSource<Range>>(element), owner);
  } else {
    return Converter::wrap(std::move(element), owner);
  }
}

// Converting an item can run Python code that changes the list, so each is held, and the length is read anew.
template <class Converter>
std::optional<ValueOf<Converter>> load_item(PyObject* items, Py_ssize_t index, Loading& loading) {
  if (index >= PySequence_Fast_GET_SIZE(items)) throw_error(PyExc_RuntimeError, "list changed size during the call");
  const Ref item(Py_NewRef(PySequence_Fast_GET_ITEM(items, index)));
  auto value = Converter::load(item.get(), loading);
  if (!value) loading.refuse_item(item.get());
  return value;
}

template <Kind kKind, class Item, class Container>
struct Collection {
  using Value = Container;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const Ref items = items_of(object, kKind, loading.convert);
    if (!items) return std::nullopt;
    const auto size = static_cast<std::size_t>(PySequence_Fast_GET_SIZE(items.get()));
    Value values{};
    if constexpr (TupleLike<Value>) {
      if (size != values.size()) return std::nullopt;
    } else if constexpr (requires { values.reserve(size); }) {
      values.reserve(size);
    }
    for (std::size_t index = 0; index < size; ++index) {
      auto value = load_item<Item>(items.get(), static_cast<Py_ssize_t>(index), loading);
      if (!value) return std::nullopt;
      if constexpr (TupleLike<Value>) {
        values[index] = std::move(*value);
      } else if constexpr (requires { values.push_back(std::move(*value)); }) {
        values.push_back(std::move(*value));
      } else {
        values.insert(std::move(*value));
      }
    }
    return values;
  }

  template <class Range>
  static PyObject* wrap(Range&& range, PyObject* owner) {
    constexpr bool kSized = requires { std::ssize(range); };
    Py_ssize_t expected = 0;
    if constexpr (kSized) expected = std::ssize(range);
    Ref list(checked(PyList_New(expected)));
    Py_ssize_t index = 0;
    const auto end = std::end(range);
    for (auto at = std::begin(range); at != end; ++at, ++index) {
      Ref item(wrap_element<Item, Range>(*at, owner));
      if constexpr (kSized) {
        PyList_SET_ITEM(list.get(), index, item.release());
      } else {
        check_status(PyList_Append(list.get(), item.get()));
      }
    }
    return list_as(std::move(list), kKind);
  }
};

template <class Item, class Container = std::vector<ValueOf<Item>>>
using List = Collection<Kind::kList, Item, Container>;
template <class Item, class Container = std::vector<ValueOf<Item>>>
using OpenTuple = Collection<Kind::kTuple, Item, Container>;
template <class Item, class Container = std::set<ValueOf<Item>>>
using Set = Collection<Kind::kSet, Item, Container>;

template <class Key, class Item, class Container = std::map<ValueOf<Key>, ValueOf<Item>>>
struct Dict {
  using Value = Container;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const Ref dict = dict_of(object, loading.convert);
    if (!dict) return std::nullopt;
    Value values;
    PyObject* key_object = nullptr;
    PyObject* item_object = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(dict.get(), &position, &key_object, &item_object);) {
      const Ref held_key(Py_NewRef(key_object)), held_item(Py_NewRef(item_object));
      auto key = Key::load(key_object, loading);
      if (!key) return loading.refuse_item(key_object);
      auto item = Item::load(item_object, loading);
      if (!item) return loading.refuse_item(item_object);
      if constexpr (requires { typename Value::mapped_type; }) {
        values.emplace_hint(values.end(), std::move(*key), std::move(*item));
      } else {
        values.emplace_back(std::move(*key), std::move(*item));
      }
    }
    return values;
  }

  template <class Range>
  static PyObject* wrap(Range&& range, PyObject* owner) {
    Ref dict(checked(PyDict_New()));
    for (auto&& [key, item] : range) {
      const Ref key_object(wrap_element<Key, Range>(key, owner));
      const Ref item_object(wrap_element<Item, Range>(item, owner));
      check_status(PyDict_SetItem(dict.get(), key_object.get(), item_object.get()));
    }
    return dict.release();
  }
};

// References to the fields of a plain struct.
template <std::size_t kCount, class Struct>
auto fields_of(Struct& value) {
  static_assert(kCount >= 2 && kCount <= 4, "Only a struct of two to four fields can stand for a tuple");
  if constexpr (kCount == 2) {
    auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (kCount == 3) {
    auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else {
    auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  }
}

template <class Container, class... Items>
struct TupleAs {
  using Value = Container;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const Ref items = items_of(object, Kind::kTuple, loading.convert);
    if (!items || PySequence_Fast_GET_SIZE(items.get()) != sizeof...(Items)) return std::nullopt;
    return load_items(items.get(), loading, std::index_sequence_for<Items...>());
  }

  template <class Whole>
  static PyObject* wrap(Whole&& whole, PyObject* owner) {
    const auto wrap_fields = [owner](auto&... fields) { return pack(owner, part_of<Whole>(fields)...); };
    if constexpr (!TupleLike<Whole>) {
      return std::apply(wrap_fields, fields_of<sizeof...(Items)>(whole));
    } else if constexpr (std::is_lvalue_reference_v<Whole>) {
      return std::apply(wrap_fields, whole);
    } else {
      // A tuple of references expires, but what it refers to doesn't.
      const auto forward_fields = [owner]<class... Fields>(Fields&&... fields) {
        return pack(owner, std::forward<Fields>(fields)...);
      };
      return std::apply(forward_fields, std::move(whole));
    }
  }

  template <class... Values>
  static PyObject* pack([[maybe_unused]] PyObject* owner, Values&&... values) {
    static_assert(sizeof...(Values) == sizeof...(Items), "C++ and the declaration differ in the number of values");
    Ref tuple(checked(PyTuple_New(sizeof...(Items))));
    Py_ssize_t index = 0;
    [[maybe_unused]] const auto append = [&](PyObject* item) { PyTuple_SET_ITEM(tuple.get(), index++, item); };
    (..., append(Items::wrap(std::forward<Values>(values), owner)));
    return tuple.release();
  }

 private:
  template <std::size_t... kIndices>
  static std::optional<Value> load_items(PyObject* items, Loading& loading, std::index_sequence<kIndices...>) {
    std::tuple<std::optional<ValueOf<Items>>...> loaded;
    const auto store = [](auto& slot, auto value) {
      if (value) slot.emplace(std::move(*value));
      return slot.has_value();
    };
    if (!(... && store(std::get<kIndices>(loaded), load_item<Items>(items, kIndices, loading)))) return std::nullopt;
    return Value{std::move(*std::get<kIndices>(loaded))...};
  }
};

template <class... Items>
using Tuple = TupleAs<std::tuple<ValueOf<Items>...>, Items...>;

}  // namespace cwrapxx
