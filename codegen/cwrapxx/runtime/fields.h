// Storing an argument in a C++ object, together with what it points into.
#pragma once

#include <algorithm>
#include <array>

#include "call.h"
#include "instances.h"

namespace cwrapxx {

// Call before a part of `owner` is assigned: what was borrowed from inside the part is about to go.
template <class T>
void invalidate_parts(PyObject* owner, T& part) {
  if constexpr (std::is_class_v<T>) {
    if (owner && Bound<T, T>::info.type) invalidate_inside(owner, {&Bound<T, T>::info, std::addressof(part)});
  }
}

// `nurse` is the Python object that has the field, or null for a static one.
template <class T, class Converter>
void assign_field(PyObject* nurse, T& field, Arg<Converter>& arg) {
  if constexpr (requires { Converter::overwrite(nurse, field, *arg); }) {
    if (Converter::overwrite(nurse, field, *arg)) return;
  } else if constexpr (requires {
                         typename T::allocator_type;
                         std::as_bytes(std::span(field));
                       }) {
    require_unexported(nurse, {reinterpret_cast<const char*>(field.data()), std::span(field).size_bytes()});
  }
  invalidate_parts(nurse, field);
  field = arg.take();
  if constexpr (Views<Converter>) replace_kept(nurse, {std::addressof(field), sizeof(T)}, arg.held);
}

template <class T, std::size_t kSize, class Converter>
void assign_field(PyObject*, T (&field)[kSize], Arg<Converter>& arg) {
  static_assert(std::is_same_v<ValueOf<Converter>, std::array<T, kSize>>,
                "A field that is a C array must be declared as NDArray[T, 1], or as readonly");
  std::copy_n(arg.take().begin(), kSize, field);
}

// `key` tells the property from the others of the C++ object. `pointee` is the value, if that is passed as a pointer.
template <class Converter>
void keep_for_property(PyObject* nurse, const void* object, std::size_t key, PyObject* pointee,
                       const Arg<Converter>& arg) {
  Held kept;
  if (pointee) kept.add(pointee);
  if constexpr (Views<Converter>) {
    if (arg.held.is_viewed()) arg.held.for_each([&](PyObject* each) { kept.add(each); });
  }
  if (pointee || Views<Converter>) replace_kept(nurse, {object, key}, kept);
}

// Keeps what the C++ value of an argument points into, but not the argument itself.
template <class Converter>
void keep_contents(PyObject* nurse, const Arg<Converter>& arg) {
  if constexpr (Views<Converter>) keep_alive(nurse, arg.held);
}

// All that the C++ value of an argument may point into, besides the argument. C++ may have copied an object, so what
// that points to counts too.
template <class Converter>
Held contents_of(PyObject* argument, const Arg<Converter>& arg) {
  Held contents;
  if constexpr (Views<Converter>) arg.held.for_each([&](PyObject* object) { contents.add(object); });
  if constexpr (requires { Converter::pin(argument); }) contents.add(Converter::pin(argument).get());
  hold_what_is_kept(argument, contents);
  return contents;
}

template <class Converter>
void keep_argument(PyObject* nurse, PyObject* argument, const Arg<Converter>& arg) {
  keep_alive(nurse, argument);
  keep_alive(nurse, contents_of(argument, arg));
}

template <class Converter>
void depend_on_argument(PyObject* view, PyObject* argument, const Arg<Converter>& arg) {
  depend_on(view, argument);
  keep_in_view(view, contents_of(argument, arg));
}

}  // namespace cwrapxx
