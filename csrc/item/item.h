// An item: named values, in the order in which they were added.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tensor/lazy_tensor.h"

namespace tdx {

// A value that the core carries without looking inside.
class Object {
 public:
  virtual ~Object() = default;
  virtual std::string describe() const = 0;
  // The file that it names, if it is a path object.
  virtual const std::string* path() const { return nullptr; }
};

using ObjectPtr = std::shared_ptr<const Object>;

// Shared and immutable, so a whole audio file moves between items, or out of a mapped shard, without a copy.
struct Bytes {
  static Bytes own(std::string bytes);

  std::string_view view;
  std::shared_ptr<const void> owner;
};

using None = std::monostate;
using Value = std::variant<None, bool, int64_t, double, std::string, Bytes, LazyTensor, ObjectPtr>;

// As Python would print it, with large values summarised.
std::string describe(const Value& value);
// Python's name for its type.
std::string_view type_name(const Value& value);

inline bool is_number(const Value& value) {
  return std::holds_alternative<int64_t>(value) || std::holds_alternative<double>(value);
}
// A number, or a tensor's size in dimension 0.
std::optional<double> length_of(const Value& value);
// The text of a str or a path object.
const std::string* path_in(const Value& value);

// The object that a value holds, if it is of that class.
template <class Class>
const Class* object_in(const Value& value) {
  const auto* object = std::get_if<ObjectPtr>(&value);
  return object ? dynamic_cast<const Class*>(object->get()) : nullptr;
}

struct Field {
  std::string name;
  Value value;
};

class Item {
 public:
  Item() = default;
  Item(std::initializer_list<Field> fields) : fields_(fields) {}
  // The names are distinct.
  explicit Item(std::vector<Field> fields) : fields_(std::move(fields)) {}

  auto begin() { return fields_.begin(); }
  auto end() { return fields_.end(); }
  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  size_t size() const { return fields_.size(); }

  Value* find(std::string_view name);
  const Value* find(std::string_view name) const { return const_cast<Item*>(this)->find(name); }
  // It invalidates references to other fields.
  void set(std::string_view name, Value value);
  // `other` wins a clash.
  void update(Item other);
  // Gives each tensor its final value in row-major memory of its own, so that code outside the core may write to it.
  void unshare();
  Item unshared() && {
    unshare();
    return std::move(*this);
  }
  // As "a, b, c".
  std::string names() const;

  // The field "key", or nothing if there is no such text.
  std::string key() const;

  // A missing field, or one of another type, is an error that names it.
  const Value& at(std::string_view name) const;
  void require_field(std::string_view name) const { at(name); }
  void require_tensor(std::string_view name) const { lazy_tensor(name); }
  int64_t integer(std::string_view name) const;
  double number(std::string_view name) const;  // an int or a float
  double length(std::string_view name) const;  // a number, or a tensor's size in dimension 0
  const std::string& text(std::string_view name) const;
  const std::string& path(std::string_view name) const;  // a str or a path object
  const LazyTensor& lazy_tensor(std::string_view name) const;
  // A text that is equal for two items if their int, str or bool values are.
  std::string label(std::string_view name) const;
  Tensor tensor(std::string_view name) const { return lazy_tensor(name).value(); }

 private:
  // Items have a handful of fields, so a scan beats a hash table.
  std::vector<Field> fields_;
};

// Reaches Python as a list.
struct List final : Object {
  explicit List(std::vector<Value> list) : values(std::move(list)) {}
  std::string describe() const override;
  std::vector<Value> values;
};

// Reaches Python as a dict.
struct Record final : Object {
  explicit Record(Item item) : fields(std::move(item)) {}
  std::string describe() const override;
  Item fields;
};

inline Value list_of(std::vector<Value> values) { return std::make_shared<List>(std::move(values)); }
inline Value record_of(Item fields) { return std::make_shared<Record>(std::move(fields)); }

}  // namespace tdx
