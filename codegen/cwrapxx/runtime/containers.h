// Converters for lists, sets, dicts and tuples.
#pragma once

#include <array>
#include <map>
#include <set>
#include <span>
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
    return Converter::wrap(part_of<ElementSource<Range>, Converter>(element), owner);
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

template <class T>
concept Sequence = requires(T& values) {
  typename T::value_type;
  values.begin();
};

template <class T>
concept IsSpan = requires { T::extent; };

template <class Container, class Item>
struct ElementType {
  using Type = ValueOf<Item>;
};
template <Sequence Container, class Item>
struct ElementType<Container, Item> {
  using Type = typename Container::value_type;
};

template <class Container, class Item>
using ElementOf = typename ElementType<Container, Item>::Type;

template <Kind kKind, class Item, class View>
struct Span;

template <Kind kKind, class Item, class Container>
struct Collection : MadeOf<As<Item, ElementOf<Container, Item>>> {
  using Value = Container;
  using Element = cwrapxx::As<Item, ElementOf<Container, Item>>;
  static constexpr bool kIsContainer = true;

  template <Sequence U>
  using As = std::conditional_t<IsSpan<U>, Span<kKind, Item, U>, Collection<kKind, Item, U>>;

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
      auto value = load_item<Element>(items.get(), static_cast<Py_ssize_t>(index), loading);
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

// A span of items that were converted into a vector.
template <Kind kKind, class Item, class View>
struct Span : Collection<kKind, Item, std::vector<typename View::value_type>> {
  using Value = View;
  static constexpr bool kViews = true;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    static_assert(std::is_const_v<typename View::element_type>,
                  "What C++ writes to this span would be lost; declare NDArray[T, 1, writable]");
    auto items = Span::Collection::load(object, loading);
    if (!items || (View::extent != std::dynamic_extent && items->size() != View::extent)) return std::nullopt;
    loading.held->mark_viewed();
    return View(loading.held->make<std::vector<typename View::value_type>>(std::move(*items)));
  }
};

template <Kind kKind, class Item, class Container>
using SequenceAs =
    std::conditional_t<IsSpan<Container>, Span<kKind, Item, Container>, Collection<kKind, Item, Container>>;

template <class Item, class Container = std::vector<ValueOf<Item>>>
using List = SequenceAs<Kind::kList, Item, Container>;
template <class Item, class Container = std::vector<ValueOf<Item>>>
using OpenTuple = SequenceAs<Kind::kTuple, Item, Container>;
template <class Item, class Container = std::set<ValueOf<Item>>>
using Set = Collection<Kind::kSet, Item, Container>;

template <class Key, class Item, class Container = std::map<ValueOf<Key>, ValueOf<Item>>>
struct Dict : MadeOf<As<Key, typename Container::value_type::first_type>,
                     As<Item, typename Container::value_type::second_type>> {
  using Value = Container;
  using LoadedKey = cwrapxx::As<Key, typename Container::value_type::first_type>;
  using LoadedItem = cwrapxx::As<Item, typename Container::value_type::second_type>;
  static constexpr bool kIsContainer = true;

  template <class U>
    requires requires { typename U::value_type::second_type; }
  using As = Dict<Key, Item, U>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const Ref dict = dict_of(object, loading.convert);
    if (!dict) return std::nullopt;
    Value values;
    PyObject* key_object = nullptr;
    PyObject* item_object = nullptr;
    for (Py_ssize_t position = 0; PyDict_Next(dict.get(), &position, &key_object, &item_object);) {
      const Ref held_key(Py_NewRef(key_object)), held_item(Py_NewRef(item_object));
      auto key = LoadedKey::load(key_object, loading);
      if (!key) return loading.refuse_item(key_object);
      auto item = LoadedItem::load(item_object, loading);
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

// Converts to any type, to count the fields of a plain struct.
template <class>
struct AnyField {
  template <class T>
  operator T() const;
};

template <class Struct, class... Items>
concept HasFields = std::is_aggregate_v<Struct> && sizeof...(Items) >= 2 && sizeof...(Items) <= 4 && requires {
  Struct{AnyField<Items>()...};
} && !requires { Struct{AnyField<Items>()..., AnyField<void>()}; };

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

// The types of the parts of a tuple, a pair, an array or a plain struct; or the declared ones for another class.
template <class Whole, class... Items>
auto part_types() {
  if constexpr (TupleLike<Whole>) {
    static_assert(std::tuple_size_v<Whole> == sizeof...(Items),
                  "C++ and the declaration differ in the number of values");
    return []<std::size_t... kIndices>(std::index_sequence<kIndices...>) {
      return std::type_identity<std::tuple<std::tuple_element_t<kIndices, Whole>...>>();
    }(std::index_sequence_for<Items...>());
  } else if constexpr (HasFields<Whole, Items...>) {
    return std::type_identity<decltype(fields_of<sizeof...(Items)>(std::declval<Whole&>()))>();
  } else {
    return std::type_identity<std::tuple<ValueOf<Items>...>>();
  }
}

template <class Types, class... Items>
struct PartsAs;
template <class... Types, class... Items>
struct PartsAs<std::type_identity<std::tuple<Types...>>, Items...> : MadeOf<As<Items, Types>...> {
  template <class Whole, std::size_t... kIndices>
  static std::optional<Whole> load_parts(PyObject* items, Loading& loading, std::index_sequence<kIndices...>) {
    std::tuple<std::optional<ValueOf<As<Items, Types>>>...> loaded;
    const auto store = [](auto& slot, auto value) {
      if (value) slot.emplace(std::move(*value));
      return slot.has_value();
    };
    if (!(... && store(std::get<kIndices>(loaded), load_item<As<Items, Types>>(items, kIndices, loading)))) {
      return std::nullopt;
    }
    static_assert(
        requires { Whole{std::move(*std::get<kIndices>(loaded))...}; },
        "The C++ type can't be made from the declared items without narrowing one");
    return Whole{std::move(*std::get<kIndices>(loaded))...};
  }
};

template <class Container, class... Items>
struct TupleAs : PartsAs<decltype(part_types<Container, Items...>()), Items...> {
  using Value = Container;

  template <class U>
    requires TupleLike<U> || HasFields<U, Items...>
  using As = TupleAs<U, Items...>;

  static std::optional<Value> load(PyObject* object, Loading& loading) {
    const Ref items = items_of(object, Kind::kTuple, loading.convert);
    if (!items || PySequence_Fast_GET_SIZE(items.get()) != sizeof...(Items)) return std::nullopt;
    return TupleAs::template load_parts<Value>(items.get(), loading, std::index_sequence_for<Items...>());
  }

  template <class Whole>
  static PyObject* wrap(Whole&& whole, PyObject* owner) {
    const auto wrap_fields = [owner](auto&... fields) { return pack(owner, part_of<Whole, Items>(fields)...); };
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
};

template <class... Items>
using Tuple = TupleAs<std::tuple<ValueOf<Items>...>, Items...>;

}  // namespace cwrapxx
