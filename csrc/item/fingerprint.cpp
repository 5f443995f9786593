#include "item/fingerprint.h"

#include <algorithm>
#include <bit>

#include "item/source.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

constexpr int64_t kSampledItems = 64, kFirstBytes = 32768, kMiddleBytes = 4096;

// As text, because JSON readers may round large numbers.
std::string hex(uint64_t hash) { return concat(std::hex, hash); }

// Speech may start with silence, and an impulse response has faded to it by its middle, so both places count.
uint64_t hash_of_sample(const Source& source) {
  const uint64_t start = hash_text(source.text(0, kFirstBytes), source.size());
  return hash_text(source.text(source.size() / 2, kMiddleBytes), start);
}

uint64_t hash_of_content(const Field& field) {
  if (is_number(field.value)) return std::bit_cast<uint64_t>(*length_of(field.value));
  if (const auto* bytes = std::get_if<Bytes>(&field.value)) return hash_of_sample(Source(*bytes));
  if (const auto* lazy = std::get_if<LazyTensor>(&field.value); lazy && lazy->stored().device().is_cpu()) {
    const Tensor tensor = lazy->stored().contiguous();
    return hash_of_sample(
        Source(Bytes{std::string_view(reinterpret_cast<const char*>(tensor.data()), tensor.nbytes())}));
  }
  if (const std::string* path = field.name == "path" ? path_in(field.value) : nullptr) {
    try {
      return hash_of_sample(Source(*path));
    } catch (const std::exception&) {
      return 0;  // the transform reports it
    }
  }
  return 0;
}

// A transform draws from its dataset by position, so the same keys are not enough: a sample of the content counts too.
Item fingerprint_with_content(const Dataset& dataset) {
  uint64_t hash = 0;
  for (int64_t index = 0; index < dataset.size(); index += dataset.size() / kSampledItems + 1) {
    uint64_t fields = 0;  // in any order
    for (const Field& field : dataset.stored(index)) fields += scramble(hash_of_content(field));
    hash = derive(hash, fields);
  }
  Item result = fingerprint(dataset, {});
  result.set("content", hex(hash));
  return result;
}

Value fingerprint(const Value& argument) {
  if (!std::holds_alternative<ObjectPtr>(argument) || object_in<List>(argument) || object_in<Record>(argument))
    return argument;
  if (const auto* function = object_in<Function>(argument)) return record_of(fingerprint(function->call()));
  if (const auto* dataset = object_in<Dataset>(argument)) return record_of(fingerprint_with_content(*dataset));
  return std::string("python");
}

uint64_t hash_of_lengths(const Dataset& dataset, const std::string& field) {
  uint64_t hash = 0;
  for (int64_t index = 0; index < dataset.size(); ++index) {
    const std::optional<Value> value = dataset.stored_field(index, field);
    const std::optional<double> length = value ? length_of(*value) : std::nullopt;
    if (length) hash = derive(hash, index, std::bit_cast<uint64_t>(*length));
  }
  return hash;
}

}  // namespace

Item fingerprint(const Call& call) {
  std::vector<Value> positional, defaults;
  for (const Value& argument : call.positional()) positional.push_back(fingerprint(argument));
  Item keywords;
  for (const Call::Keyword& keyword : call.keywords()) {
    keywords.set(keyword.name, fingerprint(keyword.value));
    if (keyword.is_default) defaults.push_back(keyword.name);
  }
  return {{"call", call.name()},
          {"positional", list_of(std::move(positional))},
          {"keywords", record_of(std::move(keywords))},
          {"defaults", list_of(std::move(defaults))}};
}

Item fingerprint(const Dataset& dataset, const std::set<std::string>& length_fields) {
  std::vector<Value> transforms;
  for (const TransformPtr& transform : dataset.lineage().transforms)
    transforms.push_back(record_of(fingerprint(transform->call())));
  Item lengths;
  for (const std::string& field : length_fields) {
    check_interrupt();
    lengths.set(field, hex(hash_of_lengths(dataset, field)));
  }
  return {{"size", dataset.size()},
          {"keys", hex(dataset.keys_hash())},
          {"transforms", list_of(std::move(transforms))},
          {"lengths", record_of(std::move(lengths))}};
}

}  // namespace tdx
