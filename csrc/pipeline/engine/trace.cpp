#include "pipeline/engine/trace.h"

#include "support/errors.h"
#include "support/random.h"

namespace tdx {

const std::string* Trace::message() const {
  const auto* text = std::get_if<std::shared_ptr<const std::string>>(&value_);
  return text ? text->get() : nullptr;
}

int64_t Trace::number(int64_t most) const {
  if (is_empty()) return 0;
  const auto* number = std::get_if<int64_t>(&value_);
  if (!number || *number < 0 || *number > most) throw_damaged_checkpoint();
  return *number;
}

std::span<const Trace> Trace::list() const {
  if (is_empty()) return {};
  const auto* branch = std::get_if<Branch>(&value_);
  if (!branch) throw_damaged_checkpoint();
  return **branch;
}

const Trace& Trace::operator[](size_t index) const {
  if (is_empty()) return *this;
  if (index >= list().size()) throw_damaged_checkpoint();
  return list()[index];
}

uint64_t Trace::hash() const {
  uint64_t hash = value_.index();
  if (is_number()) return derive(hash, std::get<int64_t>(value_));
  if (message()) return hash;
  for (const Trace& part : list()) hash = derive(hash, part.hash());
  return hash;
}

void throw_damaged_checkpoint() {
  throw ValueError("the checkpoint is damaged: its position does not fit this pipeline");
}

}  // namespace tdx
