#include "item/classes.h"

#include <numeric>
#include <unordered_map>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

using Label = std::variant<bool, int64_t, std::string>;

Label label_at(const Dataset& dataset, int64_t row, const std::string& field) {
  std::optional<Value> value = dataset.field(row, field);
  if (!value) {
    throw ValueError("the item '", dataset.key(row), "' has no field '", field, "' to give its class; it has ",
                     dataset.keyed(row).names());
  }
  if (auto* text = std::get_if<std::string>(&*value)) return std::move(*text);
  if (const auto* number = std::get_if<int64_t>(&*value)) return *number;
  if (const auto* flag = std::get_if<bool>(&*value)) return *flag;
  throw TypeError("a class must be an int or a str, but the '", field, "' of '", dataset.key(row), "' is ",
                  describe(*value));
}

}  // namespace

Classes::Classes(const Dataset& dataset, const std::string& field) : rows_(dataset.size()), starts_{0} {
  std::unordered_map<Label, int64_t> numbers;
  std::vector<int64_t> class_of(rows_.size());
  for (int64_t row = 0; row < std::ssize(rows_); ++row) {
    check_interrupt();
    const auto [entry, is_new] = numbers.try_emplace(label_at(dataset, row, field), std::ssize(numbers));
    if (is_new) starts_.push_back(0);
    class_of[row] = entry->second;
    ++starts_[entry->second + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int64_t> next = starts_;
  for (int64_t row = 0; row < std::ssize(rows_); ++row) rows_[next[class_of[row]]++] = row;
}

uint64_t Classes::hash() const {
  uint64_t hash = 0;
  for (const int64_t start : starts_) hash = derive(hash, start);
  for (const int64_t row : rows_) hash = derive(hash, row);
  return hash;
}

}  // namespace tdx
