#include "pipeline/engine/saved.h"

#include "support/errors.h"

namespace tdx {

void throw_damaged_checkpoint() { throw ValueError("the state is damaged: its position does not fit this pipeline"); }

const std::string* Saved::text() const {
  if (store_ != &store_as<Value>) return nullptr;
  return std::get_if<std::string>(&get<Value>());
}

}  // namespace tdx
