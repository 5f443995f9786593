// The converters of the aliases and records that declarations name.
#pragma once

#include "values.h"

namespace cwrapxx::c {

// Turns a cycle, or endless nesting, into an error before the stack ends.
class Nesting {
 public:
  Nesting() {
    if (depth_ == kLimit) throw BadValue("a value is nested more than " + std::to_string(kLimit) + " levels deep");
    ++depth_;
  }
  Nesting(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  static constexpr int kLimit = 200;
  static inline thread_local int depth_ = 0;
};

// The converter of what an alias or a record is in C. It is specialised later, so that it can name that type.
template <class Named>
struct Target;

template <class Named, class T>
struct Alias {
  using Value = T;

  static T load(const auto& given) {
    const Nesting nesting;
    return Target<Named>::load(given);
  }
  template <class Given>
  static void wrap(Given&& value, auto& out, auto from) {
    const Nesting nesting;
    Target<Named>::wrap(std::forward<Given>(value), out, from);
  }
};

template <class Named, class T, const auto& kUnpack, const auto& kWrap>
struct Record {
  using Value = T;

  static T load(const auto& given) { return kUnpack(Target<Named>::load(given)); }
  static void wrap(T value, auto& out, auto from) { Target<Named>::wrap(kWrap(std::move(value)), out, from); }
};

}  // namespace cwrapxx::c
