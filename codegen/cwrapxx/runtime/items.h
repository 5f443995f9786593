// What the methods of a class with `container` do to its items.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <string>
#include <vector>

#include "fields.h"

namespace cwrapxx {

// A negative index counts from the end.
std::size_t index_in(const auto& items, std::int64_t index) {
  const std::int64_t size = std::ssize(items);
  if (index < -size || index >= size) throw_error(PyExc_IndexError, "index out of range");
  return static_cast<std::size_t>(index < 0 ? index + size : index);
}

template <class Place, class Item>
void assign_item(PyObject* owner, Place&& place, Item&& item) {
  invalidate_parts(owner, place);
  place = std::forward<Item>(item);
}

template <class Items>
typename Items::value_type pop_item(Items& items, std::int64_t index) {
  const auto at = items.begin() + static_cast<std::ptrdiff_t>(index_in(items, index));
  typename Items::value_type item = std::move(*at);
  items.erase(at);
  return item;
}

template <class Items>
void insert_item(Items& items, std::int64_t index, typename Items::value_type&& item) {
  const std::int64_t size = std::ssize(items);
  items.insert(items.begin() + std::clamp<std::int64_t>(index < 0 ? index + size : index, 0, size), std::move(item));
}

template <class Items>
void append_items(Items& items, Items&& more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

// `shown` is the key as Python gave it.
auto find_entry(auto& entries, const auto& key, PyObject* shown) {
  const auto found = entries.find(key);
  if (found != entries.end()) return found;
  PyErr_SetObject(PyExc_KeyError, Ref(checked(PyTuple_Pack(1, shown))).get());
  throw_python_error();
}

template <class Entries>
void assign_entry(PyObject* owner, Entries& entries, typename Entries::key_type&& key,
                  typename Entries::mapped_type&& item) {
  if (const auto found = entries.find(key); found != entries.end()) {
    assign_item(owner, found->second, std::move(item));
  } else {
    entries.emplace(std::move(key), std::move(item));
  }
}

template <class Entries>
auto keys_of(const Entries& entries) {
  std::vector<typename Entries::key_type> keys;
  for (const auto& entry : entries) keys.push_back(entry.first);
  return keys;
}

// A range of references to the values, without the cost of <ranges> to the compiler.
template <class Entries>
struct Values {
  struct Iterator {
    decltype(std::declval<Entries&>().begin()) at;

    auto& operator*() const { return at->second; }
    void operator++() { ++at; }
    bool operator==(const Iterator&) const = default;
  };

  Iterator begin() const { return {entries.begin()}; }
  Iterator end() const { return {entries.end()}; }

  Entries& entries;
};

template <class Entries>
Values<Entries> values_of(Entries& entries) {
  return {entries};
}

// `module.Class([1, 2])`
std::string repr_of_items(PyObject* self);

}  // namespace cwrapxx
