// Asking the compiler how a call takes its arguments. This needs no Python.
#pragma once

#include <memory>
#include <type_traits>

// A probe is a lambda that can be called with an argument just where the call would compile with it in the place of
// `name`. It is never run.
#define CWRAPXX_PROBE(name, ...) [&](auto&& name) -> decltype(static_cast<void>(__VA_ARGS__)) {}

namespace cwrapxx {

// A variable that C++ fills is passed by address where the call takes that, and otherwise by reference.
template <bool kByAddress, class T>
decltype(auto) filled(T& variable) {
  if constexpr (kByAddress) {
    return std::addressof(variable);
  } else {
    return variable;
  }
}

template <class Probe>
constexpr bool takes_addresses(Probe) {
  return std::is_invocable_v<Probe, std::true_type> || !std::is_invocable_v<Probe, std::false_type>;
}

}  // namespace cwrapxx
