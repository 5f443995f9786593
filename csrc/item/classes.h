// The rows of a dataset, grouped by the value of one field.
#pragma once

#include <span>

#include "item/dataset.h"

namespace tdx {

// Classes are numbered in the order of their first rows, so their names don't matter.
class Classes {
 public:
  // Every row must have an int, a str or a bool in that field.
  Classes(const Dataset& dataset, const std::string& field);

  int64_t size() const { return std::ssize(starts_) - 1; }
  std::span<const int64_t> rows_of(int64_t number) const {
    return {rows_.begin() + starts_[number], rows_.begin() + starts_[number + 1]};
  }
  // Of which rows belong together.
  uint64_t hash() const;

 private:
  std::vector<int64_t> rows_, starts_;
};

}  // namespace tdx
