#include "table/speakers.h"

#include <span>

#include "support/errors.h"

namespace tdx {
namespace {

// Interleaving keeps the ids of `count` sources apart without knowing how many speakers each has.
Value distinct_speaker(const Value& speaker, const std::string& source, int64_t index, int64_t count) {
  const auto interleaved = [&](int64_t id) { return checked_sum(checked_product(id, count), index); };
  if (const auto* id = std::get_if<int64_t>(&speaker)) return interleaved(*id);
  if (const auto* name = std::get_if<std::string>(&speaker)) return concat(source, "/", *name);
  if (const auto* stacked = std::get_if<LazyTensor>(&speaker); stacked && stacked->dtype() == DType::int64) {
    const Tensor ids = stacked->value().clone();
    for (int64_t& id : std::span(ids.data<int64_t>(), ids.numel())) id = interleaved(id);
    return ids;
  }
  const auto* list = object_in<List>(speaker);
  if (!list) return speaker;
  std::vector<Value> names;
  for (const Value& name : list->values) names.push_back(distinct_speaker(name, source, index, count));
  return list_of(std::move(names));
}

}  // namespace

void keep_speakers_apart(Item& item, const std::string& source, int64_t index, int64_t count) {
  for (const char* field : {"speaker", "speaker_id"}) {
    if (Value* speaker = item.find(field)) *speaker = distinct_speaker(*speaker, source, index, count);
  }
}

}  // namespace tdx
