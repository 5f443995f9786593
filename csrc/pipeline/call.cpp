#include "pipeline/call.h"

#include "support/errors.h"

namespace tdx {

std::string Call::describe() const {
  std::string receiver, arguments;
  for (const auto& [keyword, value] : arguments_) {
    if (keyword == "self") {
      receiver = tdx::describe(value) + ".";
    } else {
      arguments += concat(arguments.empty() ? "" : ", ", keyword, "=", tdx::describe(value));
    }
  }
  return concat(receiver, name_.substr(name_.rfind('.') + 1), "(", arguments, ")");
}

}  // namespace tdx
