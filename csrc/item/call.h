// The public call that made a transform, dataset or stage. The generated glue records it: see `record` in the
// declarations. Reprs, pickles and fingerprints are all made from this one record.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "item/item.h"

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
    return record_of(std::move(fields));
  } else if constexpr (requires { argument.begin(); }) {
    std::vector<Value> values;
    for (const auto& value : argument) values.push_back(to_value(value));
    return list_of(std::move(values));
  } else {
    return list_of(std::apply([](const auto&... parts) { return std::vector{to_value(parts)...}; }, argument));
  }
}

template <class Class>
Value to_value(const std::shared_ptr<Class>& object) {
  return object ? Value(ObjectPtr(object)) : Value();
}

class Call {
 public:
  struct Keyword {
    std::string name;
    Value value;
    bool is_default;
  };

  Call(std::string_view module, std::string_view name);
  // For a call that no glue saw. `path` leads from the package to the function, as in "shards.load_shard".
  explicit Call(std::string path, const Item& keywords = {});

  template <class Argument>
  void add(std::string name, const Argument& argument) {
    keywords_.push_back({std::move(name), to_value(argument), false});
  }
  template <class Argument>
  void add(std::string name, const Argument& argument, const Argument& default_argument) {
    keywords_.push_back({std::move(name), to_value(argument), argument == default_argument});
  }
  // With one more argument by position. A method's first is its object.
  Call passing(Value argument) &&;

  const std::string& path() const { return path_; }
  std::string name() const { return path_.substr(path_.rfind('.') + 1); }
  const std::vector<Value>& positional() const { return positional_; }
  const std::vector<Keyword>& keywords() const { return keywords_; }
  // The keywords that differ from their defaults.
  Item given() const;

  // As "roll(key='wave', dim=0, shift=1)".
  std::string describe() const;

 private:
  std::string path_;
  std::vector<Value> positional_;
  std::vector<Keyword> keywords_;
};

}  // namespace tdx
