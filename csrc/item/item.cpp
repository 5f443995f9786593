#include "item/item.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/errors.h"

namespace tdx {
namespace {

struct Describer {
  std::string operator()(None) const { return "None"; }
  std::string operator()(bool value) const { return value ? "True" : "False"; }
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const {
    std::array<char, 32> digits;
    const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
    return text.find_first_of(".en") == text.npos ? text + ".0" : text;
  }
  std::string operator()(const std::string& value) const { return concat("'", value, "'"); }
  std::string operator()(const Bytes& value) const { return concat("<", value.view.size(), " bytes>"); }
  std::string operator()(const LazyTensor& value) const {
    return concat("<", value.dtype(), " ", to_string(value.shape()), ">");
  }
  std::string operator()(const ObjectPtr& value) const { return value->describe(); }
};

template <class Type>
const Type& expect(const Value& value, std::string_view name, std::string_view wanted) {
  if (const Type* found = std::get_if<Type>(&value)) return *found;
  const auto* object = std::get_if<ObjectPtr>(&value);
  throw TypeError("the field '", name, "' must be ", wanted, ", not ",
                  object ? (*object)->describe() : std::string(type_name(value)));
}

std::string join(const auto& parts, auto to_text) {
  std::string text;
  for (const auto& part : parts) text.append(text.empty() ? "" : ", ").append(to_text(part));
  return text;
}

}  // namespace

Bytes Bytes::own(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  return {*owner, owner};
}

std::string describe(const Value& value) { return std::visit(Describer{}, value); }

std::string_view type_name(const Value& value) {
  static constexpr std::string_view kNames[] = {"None", "bool", "int", "float", "str", "bytes", "Tensor", "object"};
  return kNames[value.index()];
}

std::optional<double> length_of(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  const auto* tensor = std::get_if<LazyTensor>(&value);
  if (tensor && !tensor->shape().empty()) return static_cast<double>(tensor->size(0));
  return std::nullopt;
}

const std::string* path_in(const Value& value) {
  const auto* object = std::get_if<ObjectPtr>(&value);
  return object ? (*object)->path() : std::get_if<std::string>(&value);
}

Value* Item::find(std::string_view name) {
  const auto found = std::ranges::find(fields_, name, &Field::name);
  return found == fields_.end() ? nullptr : &found->value;
}

void Item::set(std::string_view name, Value value) {
  if (Value* existing = find(name)) {
    *existing = std::move(value);
  } else {
    if (fields_.size() == fields_.capacity()) fields_.reserve(2 * fields_.size() + 4);
    fields_.push_back({std::string(name), std::move(value)});
  }
}

void Item::update(Item other) {
  for (Field& field : other) set(field.name, std::move(field.value));
}

void Item::unshare() {
  for (Field& field : fields_) {
    auto* lazy = std::get_if<LazyTensor>(&field.value);
    if (!lazy || !lazy->stored().device().is_cpu()) continue;
    if (lazy->is_pcm16()) {
      *lazy = lazy->value();
    } else if (!lazy->stored().is_exclusive() || !lazy->stored().is_contiguous()) {
      *lazy = lazy->clone();
    }
  }
}

std::string Item::key() const {
  const auto* text = std::get_if<std::string>(find("key"));
  return text ? *text : "";
}

std::string Item::label(std::string_view name) const {
  const Value& value = at(name);
  if (std::holds_alternative<int64_t>(value) || std::holds_alternative<bool>(value)) return describe(value);
  return "'" + expect<std::string>(value, name, "an int or a str");
}

std::string Item::names() const {
  return join(fields_, [](const Field& field) { return field.name; });
}

const Value& Item::at(std::string_view name) const {
  if (const Value* value = find(name)) return *value;
  throw KeyError("the item has no field '", name, "'; it has ", fields_.empty() ? "none" : names());
}

int64_t Item::integer(std::string_view name) const { return expect<int64_t>(at(name), name, "an int"); }

double Item::number(std::string_view name) const {
  const Value& value = at(name);
  if (const auto* whole = std::get_if<int64_t>(&value)) return static_cast<double>(*whole);
  return expect<double>(value, name, "a number");
}

double Item::length(std::string_view name) const {
  const auto* tensor = std::get_if<LazyTensor>(&at(name));
  return tensor ? static_cast<double>(tensor->size(0)) : number(name);
}

const std::string& Item::text(std::string_view name) const { return expect<std::string>(at(name), name, "a str"); }

const std::string& Item::path(std::string_view name) const {
  const Value& value = at(name);
  const std::string& path = path_in(value) ? *path_in(value) : expect<std::string>(value, name, "a path");
  // The system would silently cut the path there.
  if (path.find('\0') != path.npos) throw ValueError("the path in the field '", name, "' holds a NUL character");
  return path;
}

const LazyTensor& Item::lazy_tensor(std::string_view name) const {
  return expect<LazyTensor>(at(name), name, "a tensor");
}

std::string List::describe() const {
  return concat("[", join(values, [](const Value& value) { return tdx::describe(value); }), "]");
}

std::string Record::describe() const {
  return concat(
      "{", join(fields, [](const Field& field) { return concat("'", field.name, "': ", tdx::describe(field.value)); }),
      "}");
}

}  // namespace tdx
