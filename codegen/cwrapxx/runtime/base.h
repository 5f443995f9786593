// References, errors and the state that converters share.
#pragma once

#include <Python.h>

#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

namespace cwrapxx {

using Dispatcher = PyObject* (*)(PyObject* self, PyObject* const* args, Py_ssize_t count, PyObject* keywords);

// Throws the pending Python error, as a pybind11::error_already_set.
[[noreturn]] void throw_python_error();
[[noreturn]] void throw_error(PyObject* type, std::string_view message);

inline PyObject* checked(PyObject* object) {
  if (!object) throw_python_error();
  return object;
}

inline void check_status(int status) {
  if (status < 0) throw_python_error();
}

// Owns one reference. It needs the GIL to die.
class Ref {
 public:
  Ref() = default;
  explicit Ref(PyObject* owned) : object_(owned) {}
  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  PyObject* object_ = nullptr;
};

// A new reference to a capsule that deletes the object. It is deleted at once if that fails.
template <class T>
PyObject* own(T* object) {
  const auto destroy = [](PyObject* capsule) { delete static_cast<T*>(PyCapsule_GetPointer(capsule, nullptr)); };
  PyObject* capsule = PyCapsule_New(object, nullptr, destroy);
  if (!capsule) delete object;
  return checked(capsule);
}

// The Python objects that a converted value may point into. They live as long as this does.
class Held {
 public:
  Held() = default;
  Held(Held&& other) noexcept
      : first_(std::move(other.first_)),
        others_(std::move(other.others_)),
        scope_(std::exchange(other.scope_, {})),
        is_viewed_(other.is_viewed_) {}
  ~Held() {
    if (scope_.object) scope_.close(scope_.object);
  }

  void add(PyObject* object) {
    if (first_) return add_other(object);
    first_ = Ref(Py_NewRef(object));
  }
  // Says that the value does point into what is held, where `add` alone says that it might.
  void mark_viewed() { is_viewed_ = true; }
  bool is_viewed() const { return is_viewed_; }

  // A C++ object that is held as a Python one.
  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    auto* made = new T(std::forward<Arguments>(arguments)...);
    add(Ref(own(made)).get());
    return *made;
  }

  // One C++ object that must end with the call, even where the rest is kept for longer.
  bool has_scope() const { return scope_.object != nullptr; }
  template <class T>
  void open_scope() {
    scope_ = {new T, [](void* object) { delete static_cast<T*>(object); }};
  }

  void for_each(auto action) const {
    if (first_) action(first_.get());
    if (!others_) return;
    for (Py_ssize_t at = 0; at < PyList_GET_SIZE(others_.get()); ++at) action(PyList_GET_ITEM(others_.get(), at));
  }

 private:
  struct Scope {
    void* object = nullptr;
    void (*close)(void*) = nullptr;
  };

  void add_other(PyObject* object) {
    if (!others_) others_ = Ref(checked(PyList_New(0)));
    check_status(PyList_Append(others_.get(), object));
  }

  Ref first_;
  Ref others_;
  Scope scope_;
  bool is_viewed_ = false;
};

// What a converter may accept, and why it last refused.
struct Loading {
  bool convert = true;
  bool by_dtype = false;             // NumPy's numbers convert only to a type that holds every value of theirs.
  bool refused_dtype = false;        // That rule has refused one.
  bool explained = false;            // `explain` has been called.
  const char* overflowed = nullptr;  // The type that a number didn't fit.
  PyTypeObject* misfit = nullptr;    // The type of the innermost item that a container refused.
  Held* held;                        // Set for a converter that `Views`.

  // The value being loaded points into this object.
  void view(PyObject* object) {
    held->add(object);
    held->mark_viewed();
  }

  // Rounds go from exact types, through conversions that respect a dtype, to any conversion.
  void start_exact() {
    convert = false;
    by_dtype = true;
  }
  bool next_round() {
    if (!std::exchange(convert, true)) return true;
    return std::exchange(by_dtype, false) && refused_dtype;
  }

  // Refuses with a reason, which follows the argument's name in the error.
  std::nullopt_t explain(PyObject* error, std::string_view reason);
  std::nullopt_t refuse_dtype() {
    refused_dtype = true;
    return std::nullopt;
  }
  std::nullopt_t refuse_item(PyObject* item) {
    if (!misfit) misfit = Py_TYPE(item);
    return std::nullopt;
  }
  void forget_refusal() {
    explained = false;
    overflowed = nullptr;
    misfit = nullptr;
  }
};

template <class Converter>
using ValueOf = typename Converter::Value;

// Whether loading needs `Loading::held`.
template <class Converter>
concept Views = Converter::kViews;

// Whether a result refers to the C++ objects themselves, even inside a container.
template <class Converter>
concept Borrows = Converter::kBorrows;

// Whether it converts a str or bytes.
template <class Converter>
concept IsText = Converter::kIsText;

// What a converter has from those of its parts.
template <class... Parts>
struct MadeOf {
  static constexpr bool kViews = (... || Views<Parts>);
  static constexpr bool kBorrows = (... || Borrows<Parts>);
};

template <class Converter, class T>
struct Retarget {
  using Type = Converter;
};
template <class Converter, class T>
  requires(!std::is_same_v<ValueOf<Converter>, T>) && requires { typename Converter::template As<T>; }
struct Retarget<Converter, T> {
  using Type = typename Converter::template As<T>;
};

// The converter that loads straight into a T, and so checks T's own range. Where there is none, C++ converts.
template <class Converter, class T>
using As = typename Retarget<Converter, std::remove_cvref_t<T>>::Type;

template <class T, template <class...> class Template>
inline constexpr bool kIsSpecialization = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIsSpecialization<Template<Arguments...>, Template> = true;

template <class T, template <class...> class Template>
concept Specializes = kIsSpecialization<std::remove_cvref_t<T>, Template>;

// A part of a `Whole&&`: moved where the whole is expiring, and otherwise const, so that it is copied.
template <class Whole, class Converter, class Part>
decltype(auto) part_of(Part& part) {
  if constexpr (!std::is_lvalue_reference_v<Whole>) {
    return std::move(part);
  } else if constexpr (Borrows<Converter>) {
    return part;
  } else {
    return std::as_const(part);
  }
}

}  // namespace cwrapxx
