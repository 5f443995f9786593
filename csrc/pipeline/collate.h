// Joins a batch's items field by field.
#pragma once

#include <map>
#include <set>

#include "pipeline/item.h"

namespace tdx {

struct Padding {
  std::map<std::string, double> values;      // zero for other fields
  std::map<std::string, int64_t> multiples;  // `multiple` for other fields
  int64_t multiple = 1;
};

struct Collated {
  Item item;
  int64_t tensor_bytes = 0, padding_bytes = 0;
};

// It takes the items' values. All items must agree on the fields in `rate_fields`.
Collated collate(std::vector<Item>& items, const Padding& padding, const std::set<std::string>& rate_fields);

}  // namespace tdx
