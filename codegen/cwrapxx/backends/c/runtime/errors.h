// Exceptions become error values, and a call that fails leaves its results zero.
#pragma once

#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

namespace cwrapxx::c {

// A C value that no C++ value stands for.
struct BadValue : std::invalid_argument {
  using invalid_argument::invalid_argument;
};

template <class Converter>
decltype(auto) argument(const char* name, const auto& given) {
  try {
    return Converter::load(given);
  } catch (const BadValue& error) {
    throw std::invalid_argument("argument '" + std::string(name) + "': " + error.what());
  }
}

// Converters fill `value` so that it can be freed at any point.
template <class C>
class Result {
 public:
  explicit Result(C* place, void (*free)(C) = nullptr) : place_(place), free_(free) {
    if (place) *place = C{};
  }
  Result(const Result&) = delete;
  ~Result() {
    if (free_) free_(value);
  }

  void deliver() {
    if (place_) *place_ = std::exchange(value, C{});
  }

  C value{};

 private:
  C* place_;
  void (*free_)(C);
};

// A declared exception.
template <class E>
struct Kind {
  using Exception = E;
  const char* name;
  std::string (*message)(const E&);
};

struct Description {
  const char* kind;
  std::string message;
};

// A status that says a call has failed.
struct Failure {
  Description description;
};

// The kinds are those that Python would see.
inline Description describe_undeclared() {
  try {
    throw;
  } catch (const Failure& failure) {
    return failure.description;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::out_of_range& error) {
    return {"IndexError", error.what()};
  } catch (const std::overflow_error& error) {
    return {"OverflowError", error.what()};
  } catch (const std::exception& error) {
    const bool is_value =
        dynamic_cast<const std::invalid_argument*>(&error) || dynamic_cast<const std::domain_error*>(&error) ||
        dynamic_cast<const std::length_error*>(&error) || dynamic_cast<const std::range_error*>(&error);
    return {is_value ? "ValueError" : "RuntimeError", error.what()};
  } catch (...) {
    return {"RuntimeError", "an unknown C++ exception"};
  }
}

// The most derived match wins, which is the one with most ancestors among the kinds.
template <class... Exceptions>
Description describe(const Kind<Exceptions>&... kinds) {
  Description best{};
  int best_depth = -1;
  [[maybe_unused]] const auto consider = [&]<class E>(const Kind<E>& kind) {
    constexpr int depth = (0 + ... + std::is_base_of_v<Exceptions, E>);
    try {
      throw;
    } catch (const E& error) {
      if (depth <= best_depth) return;
      best = {kind.name, kind.message(error)};
      best_depth = depth;
    } catch (...) {
    }
  };
  (..., consider(kinds));
  return best_depth < 0 ? describe_undeclared() : best;
}

template <class Error>
inline Error out_of_memory{"MemoryError", "out of memory"};

// The exception that is being handled. The message follows the struct in one block.
template <class Error>
Error* current_error(const auto&... kinds) noexcept {
  try {
    const auto [kind, message] = describe(kinds...);
    if (auto* error = static_cast<Error*>(std::malloc(sizeof(Error) + message.size() + 1))) {
      *error = {kind, std::strcpy(reinterpret_cast<char*>(error + 1), message.c_str())};
      return error;
    }
  } catch (...) {
  }
  return &out_of_memory<Error>;
}

template <class Error>
void free_error(Error* error) {
  if (error != &out_of_memory<Error>) std::free(error);
}

}  // namespace cwrapxx::c
