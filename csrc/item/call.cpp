#include "item/call.h"

#include "support/errors.h"

namespace tdx {

Call::Call(std::string_view module, std::string_view name) : path_(concat(module, ".", name)) {
  path_.erase(0, path_.find('.') + 1);  // the package's own name
}

Call::Call(std::string path, const Item& keywords) : path_(std::move(path)) {
  for (const auto& [name, value] : keywords) add(name, value);
}

Call Call::passing(Value argument) && {
  positional_.push_back(std::move(argument));
  return std::move(*this);
}

Item Call::given() const {
  Item given;
  for (const Keyword& keyword : keywords_) {
    if (!keyword.is_default) given.set(keyword.name, keyword.value);
  }
  return given;
}

std::string Call::describe() const {
  std::string arguments;
  const auto append = [&](const std::string& text) { arguments += (arguments.empty() ? "" : ", ") + text; };
  for (const Value& value : positional_) append(tdx::describe(value));
  for (const auto& [keyword, value] : given()) append(keyword + "=" + tdx::describe(value));
  return concat(name(), "(", arguments, ")");
}

}  // namespace tdx
