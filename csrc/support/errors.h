// The core's exceptions. Each reaches Python as the built-in exception of the same name.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace tdx {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// An exception whose message is its arguments, joined.
template <class Base, class Tag>
struct Error : Base {
  template <class... Parts>
  explicit Error(std::string_view first, const Parts&... rest) : Base(concat(first, rest...)) {}
};

using ValueError = Error<std::invalid_argument, struct ValueTag>;
using IndexError = Error<std::out_of_range, struct IndexTag>;
using OverflowError = Error<std::overflow_error, struct OverflowTag>;
using RuntimeError = Error<std::runtime_error, struct RuntimeTag>;
using TypeError = Error<std::runtime_error, struct TypeTag>;
using KeyError = Error<std::runtime_error, struct KeyTag>;

// Reaches Python as the subclass of OSError that matches `code`, an errno value.
struct OSError : std::system_error {
  OSError(int code, std::string file) : std::system_error(code, std::generic_category(), file), path(std::move(file)) {}
  std::string path;
};

template <class Number>
void require_positive(std::string_view name, Number value) {
  if (!(value > 0)) throw ValueError(name, " must be positive, not ", value);
}

inline void require_share(std::string_view name, double share) {
  if (!(share >= 0 && share <= 1)) throw ValueError(name, " must be from 0 to 1, not ", share);
}

}  // namespace tdx
