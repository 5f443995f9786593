#include "item/failure.h"

#include "support/errors.h"

namespace tdx {
namespace {

std::string message(const PipelineError::Place& place, const std::string& reason) {
  std::string text = place.stage + " failed";
  if (!place.key.empty()) text += concat(" on key '", place.key, "'");
  if (!place.path.empty() && reason.find(place.path) == reason.npos) text += concat(" (", place.path, ")");
  return concat(text, ": ", reason);
}

std::string path_of(const Item& item) {
  const Value* value = item.find("path");
  const std::string* path = value ? path_in(*value) : nullptr;
  return path ? *path : "";
}

}  // namespace

PipelineError::PipelineError(Place where, std::string why, std::exception_ptr original)
    : std::runtime_error(message(where, why)),
      place(std::move(where)),
      reason(std::move(why)),
      cause(std::move(original)) {}

PipelineError blame(std::string stage, std::string key, const Item& item) {
  try {
    throw;
  } catch (const PipelineError& error) {
    return error;
  } catch (const OSError& error) {
    return {{std::move(stage), std::move(key), error.path}, error.what(), std::current_exception()};
  } catch (const std::exception& error) {
    return {{std::move(stage), std::move(key), path_of(item)}, error.what(), std::current_exception()};
  }
}

}  // namespace tdx
