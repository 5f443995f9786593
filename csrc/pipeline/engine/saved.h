// What checkpoints are made of. A stage keeps its state in a struct that names its fields:
//
//   struct State {
//     int64_t draws = 0;
//     void fields(auto&& field) { field("draws", draws); }
//   };
//
// A field is a bool, a count, a double, a string, a Saved, such a struct, or a vector or optional of those. One that a
// checkpoint lacks keeps its initial value, so a later release may add fields.
#pragma once

#include <bit>
#include <concepts>
#include <memory>
#include <optional>
#include <vector>

#include "item/item.h"

namespace tdx {

[[noreturn]] void throw_damaged_checkpoint();

// Raises unless a number from a checkpoint is at most `most`.
inline int64_t at_most(int64_t number, int64_t most) {
  if (number > most) throw_damaged_checkpoint();
  return number;
}

template <class Type>
Value store(const Type& value);
template <class Type>
void load(const Value& stored, Type& value);

// Any such value, frozen. It is cheap to make and to copy, and becomes plain data only when a checkpoint is taken.
class Saved {
 public:
  Saved() = default;

  template <class Type>
  static Saved of(Type value) {
    Saved saved;
    saved.store_ = &store_as<Type>;
    if constexpr (kFitsInPlace<Type>) {
      saved.word_ = std::bit_cast<uint64_t>(value);
    } else {
      saved.box_ = std::make_shared<const Type>(std::move(value));
    }
    return saved;
  }

  bool is_empty() const { return !store_; }
  // The text, if that is what it holds.
  const std::string* text() const;
  Value stored() const { return store_ ? store_(*this) : Value(); }

  // An empty one gives the initial value. Data of another form is from a damaged checkpoint, and an error.
  template <class Type>
  Type as() const {
    if (store_ == &store_as<Type>) return get<Type>();
    Type value{};
    if (store_) load(stored(), value);
    return value;
  }

 private:
  template <class Type>
  static constexpr bool kFitsInPlace = sizeof(Type) == sizeof(uint64_t) && std::is_trivially_copyable_v<Type>;

  template <class Type>
  decltype(auto) get() const {
    if constexpr (kFitsInPlace<Type>) {
      return std::bit_cast<Type>(word_);
    } else {
      return *static_cast<const Type*>(box_.get());
    }
  }

  template <class Type>
  static Value store_as(const Saved& saved) {
    return store(saved.get<Type>());
  }

  Value (*store_)(const Saved&) = nullptr;
  uint64_t word_ = 0;
  std::shared_ptr<const void> box_;
};

// What a stage needs to make one of its elements again.
using Recipe = Saved;
// Where a stream stands: the state of each stage, every one after its inputs.
using Position = std::vector<Saved>;

template <class Type>
Value store(const Type& value) {
  if constexpr (std::is_constructible_v<Value, Type>) {
    return value;
  } else if constexpr (requires { value.stored(); }) {
    return value.stored();
  } else if constexpr (requires { value.has_value(); }) {
    if (!value) return None();
    return store(*value);
  } else if constexpr (requires { value.begin(); }) {
    std::vector<Value> values;
    for (const auto& part : value) values.push_back(store(part));
    return list_of(std::move(values));
  } else {
    Item fields;
    Type(value).fields([&](std::string_view name, const auto& field) { fields.set(name, store(field)); });
    return record_of(std::move(fields));
  }
}

template <class Type>
void load(const Value& stored, Type& value) {
  const bool is_none = std::holds_alternative<None>(stored);
  if constexpr (std::same_as<Type, Saved>) {
    value = is_none ? Saved() : Saved::of(stored);
  } else if constexpr (std::same_as<Type, double>) {
    if (!is_number(stored)) throw_damaged_checkpoint();
    value = *length_of(stored);
  } else if constexpr (std::is_constructible_v<Value, Type>) {
    if (!std::holds_alternative<Type>(stored)) throw_damaged_checkpoint();
    value = std::get<Type>(stored);
    if constexpr (std::same_as<Type, int64_t>) {
      if (value < 0 || value > INT64_MAX / 2) throw_damaged_checkpoint();  // so that counting on cannot overflow
    }
  } else if constexpr (requires { value.has_value(); }) {
    value.reset();
    if (!is_none) load(stored, value.emplace());
  } else if constexpr (requires { value.begin(); }) {
    const auto* list = object_in<List>(stored);
    if (!list) throw_damaged_checkpoint();
    value.clear();
    for (const Value& part : list->values) load(part, value.emplace_back());
  } else {
    const auto* record = object_in<Record>(stored);
    if (!record) throw_damaged_checkpoint();
    value.fields([&](std::string_view name, auto& field) {
      if (const Value* found = record->fields.find(name)) load(*found, field);
    });
  }
}

}  // namespace tdx
