// One call from Python: matches its arguments to each signature in turn, and explains a failure.
#pragma once

#include <new>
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

// The converted value of one argument, with what it points into.
template <class Converter>
class Arg {
 public:
  using Value = ValueOf<Converter>;
  struct Nothing {};
  [[no_unique_address]] std::conditional_t<Views<Converter>, Held, Nothing> held;

  Arg() {}
  Arg(Arg&& other) : held(std::move(other.held)) {
    store(std::move(other.value_));  // Only one that is loaded is ever moved.
  }
  ~Arg() {
    if constexpr (kHasDestructor) {
      if (is_loaded_) value_.~Value();
    }
  }

  bool load(PyObject* object, Loading& loading) {
    if constexpr (Views<Converter>) loading.held = &held;
    auto loaded = Converter::load(object, loading);
    if (loaded) store(std::move(*loaded));
    return loaded.has_value();
  }

  auto& operator*() { return unwrap(value_); }

  // A value is moved into the call. An object that Python owns is only lent.
  decltype(auto) take() {
    if constexpr (std::is_same_v<std::unwrap_reference_t<Value>, Value>) {
      return std::move(value_);
    } else {
      return **this;
    }
  }

 private:
  static constexpr bool kHasDestructor = !std::is_trivially_destructible_v<Value>;

  void store(Value&& value) {
    new (static_cast<void*>(__builtin_addressof(value_))) Value(std::move(value));
    if constexpr (kHasDestructor) is_loaded_ = true;
  }

  // A std::optional would fill all of this with zeroes first, which for an array takes a tenth of the call.
  union {
    Value value_;
  };
  [[no_unique_address]] std::conditional_t<kHasDestructor, bool, std::false_type> is_loaded_ = {};
};

// The error of the last `Loading::explain` on this thread.
struct Explanation {
  PyObject* error;
  std::string reason;
};
const Explanation& last_explanation();

class Call {
 public:
  static constexpr int kMaxParameters = 64;

  Call(const char* name, std::span<Signature> signatures, PyObject* const* args, Py_ssize_t count, PyObject* keywords)
      : name_(name), signatures_(signatures), args_(args), count_(count), keywords_(keywords) {}

  // Overloads get a first round in which nothing is converted.
  void start_exact() { loading_.start_exact(); }
  bool next_round() {
    loading_.forget_refusal();
    return loading_.next_round();
  }

  // Matches the arguments to a signature whose parameters can all be given by position.
  bool bind(int signature, Py_ssize_t required, Py_ssize_t all) {
    if (keywords_ || (count_ >= required && count_ < all)) return bind(signature);
    if (count_ != all) return false;
    signature_ = signature;
    bound_ = args_;
    return true;
  }
  bool bind(int signature);

  // Replaces each default in use that a call could change with a new one. The result keeps them alive.
  Ref renew_defaults();

  // Not inlined, so that every dispatcher shares one copy for each type.
  template <class Converter>
  [[gnu::noinline]] bool load(int index, Arg<Converter>& arg) {
    return arg.load(bound_[index], loading_) || (loading_.convert && refuse(index));
  }

  // Loads `*args`, which starts at `index`.
  template <class Converter>
  [[gnu::noinline]] bool load_rest(int index, Arg<Converter>& arg) {
    return arg.load(rest(index).get(), loading_) || (loading_.convert && refuse(index));
  }

  // The default of a parameter, converted as an argument would be.
  template <class Converter>
  [[gnu::noinline]] Arg<Converter> load_default(int index) {
    Loading loading;
    Arg<Converter> arg;
    if (!arg.load(default_of(index), loading)) refuse_default(index);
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
    bool explained;
  };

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
