// One call from Python: matches its arguments to each signature in turn, and explains a failure.
#pragma once

#include <span>
#include <string>

#include "base.h"

// A generated call must not silently change a number because C++ takes a narrower type than is declared.
#define CWRAPXX_FORBID_NARROWING CWRAPXX_NARROWING_IS(error)
#define CWRAPXX_ALLOW_NARROWING CWRAPXX_NARROWING_IS(ignored)
#define CWRAPXX_END_NARROWING _Pragma("GCC diagnostic pop")

#define CWRAPXX_NARROWING_IS(level)                                                  \
  _Pragma("GCC diagnostic push") CWRAPXX_PRAGMA(GCC diagnostic level "-Wconversion") \
      CWRAPXX_PRAGMA(GCC diagnostic level "-Wfloat-conversion")                      \
          CWRAPXX_PRAGMA(GCC diagnostic level "-Wsign-conversion")
#define CWRAPXX_PRAGMA(text) _Pragma(#text)

namespace cwrapxx {

struct Parameters;

struct Signature {
  const char* text;                  // As after `def name` in Python; null if it is compiled out.
  const char* aliases = "";          // Other spellings of keywords: "axis=dim nThreads=n_threads".
  Parameters* parameters = nullptr;  // Read from the text on first need.
};

template <class T>
auto& unwrap(T& value) {
  return static_cast<std::unwrap_reference_t<T>&>(value);
}

// The converted value of one argument.
template <class Converter>
struct Arg {
  std::optional<ValueOf<Converter>> value;

  auto& operator*() { return unwrap(*value); }

  // A value is moved into the call. An object that Python owns is only lent.
  decltype(auto) take() {
    if constexpr (std::is_same_v<std::unwrap_reference_t<ValueOf<Converter>>, ValueOf<Converter>>) {
      return std::move(*value);
    } else {
      return **this;
    }
  }
};

class Call {
 public:
  static constexpr int kMaxParameters = 64;

  Call(const char* name, std::span<Signature> signatures, PyObject* const* args, Py_ssize_t count, PyObject* keywords)
      : name_(name), signatures_(signatures), args_(args), count_(count), keywords_(keywords) {}

  // Overloads get a first round in which nothing is converted.
  void start_exact() { loading_.convert = false; }
  bool retry_converting() { return !std::exchange(loading_, {}).convert; }

  // Matches the arguments to a signature whose parameters can all be given by position.
  bool bind(int signature, Py_ssize_t required, Py_ssize_t all) {
    if (keywords_ || (count_ >= required && count_ < all)) return bind(signature);
    if (count_ != all) return false;
    signature_ = signature;
    bound_ = args_;
    return true;
  }
  bool bind(int signature);

  // Not inlined, so that every dispatcher shares one copy for each type.
  template <class Converter>
  [[gnu::noinline]] bool load(int index, Arg<Converter>& arg) {
    return convert(bound_[index], arg) || (loading_.convert && refuse(index));
  }

  // Loads `*args`, which starts at `index`.
  template <class Converter>
  [[gnu::noinline]] bool load_rest(int index, Arg<Converter>& arg) {
    return convert(rest(index).get(), arg) || (loading_.convert && refuse(index));
  }

  // The default of a parameter, converted as an argument would be.
  template <class Converter>
  [[gnu::noinline]] Arg<Converter> load_default(int index) {
    const Loading outer = std::exchange(loading_, {});
    Arg<Converter> arg;
    if (!convert(default_of(index), arg)) refuse_default(index);
    loading_ = outer;
    return arg;
  }

  PyObject* object(int index) const { return bound_[index]; }

  // Raises the error for a call that no signature took.
  [[gnu::cold]] PyObject* fail();

 private:
  struct Refusal {
    int signature;
    int index = -1;
    const char* overflowed;
    PyTypeObject* misfit;
  };

  template <class Converter>
  bool convert(PyObject* object, Arg<Converter>& arg) {
    auto value = Converter::load(object, loading_);
    if (value) arg.value.emplace(std::move(*value));
    return value.has_value();
  }

  bool refuse(int index);
  PyObject* default_of(int index);
  [[noreturn]] void refuse_default(int index);
  Ref rest(int index) const;
  bool match(const Parameters& parameters, std::string* fault);
  std::string describe_fault();
  std::string describe_arguments() const;

  const char* name_;
  std::span<Signature> signatures_;
  PyObject* const* args_;
  Py_ssize_t count_;
  PyObject* keywords_;
  Loading loading_;
  Refusal furthest_;
  int signature_;
  PyObject* const* bound_;
  PyObject* slots_[kMaxParameters];
};

}  // namespace cwrapxx
