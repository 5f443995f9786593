// The public call that made a transform, dataset or stage. One record gives its repr, its place in error messages,
// its part of a checkpoint's fingerprint, and its pickle, which makes the same call again.
#pragma once

#include <concepts>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "pipeline/item.h"

namespace tdx {

// Turns a C++ argument into the value that Python would have passed.
template <class Argument>
Value to_value(const Argument& argument) {
  if constexpr (std::is_constructible_v<Value, Argument>) {
    return argument;
  } else if constexpr (requires { argument.has_value(); }) {
    return argument ? to_value(*argument) : Value();
  } else if constexpr (requires { argument.valueless_by_exception(); }) {
    return std::visit([](const auto& choice) { return to_value(choice); }, argument);
  } else if constexpr (requires { std::string_view(argument.begin()->first); }) {
    Item fields;
    for (const auto& [name, value] : argument) fields.set(name, to_value(value));
    return std::make_shared<Record>(std::move(fields));
  } else if constexpr (requires { argument.begin(); }) {
    std::vector<Value> values;
    for (const auto& value : argument) values.push_back(to_value(value));
    return std::make_shared<List>(std::move(values));
  } else {
    return std::make_shared<List>(
        std::apply([](const auto&... parts) { return std::vector{to_value(parts)...}; }, argument));
  }
}

// Call("functional.roll").with("key", key).with("dim", dim).with("shift", shift)
class Call {
 public:
  // The function's name below the package. A method's first argument is named "self".
  explicit Call(std::string name) : name_(std::move(name)) {}

  template <class Argument>
  Call&& with(std::string_view keyword, const Argument& argument) && {
    arguments_.set(keyword, to_value(argument));
    return std::move(*this);
  }

  // For an argument that has a default. Leaving those out keeps reprs short, and keeps old checkpoints valid when a
  // function gains an option.
  template <class Argument>
  Call&& with(std::string_view keyword, const Argument& argument, const std::type_identity_t<Argument>& default_) && {
    return argument == default_ ? std::move(*this) : std::move(*this).with(keyword, argument);
  }

  const std::string& name() const { return name_; }
  const Item& arguments() const { return arguments_; }

  // As "roll(key='wave', dim=0, shift=1)".
  std::string describe() const;

 private:
  std::string name_;
  Item arguments_;
};

}  // namespace tdx
