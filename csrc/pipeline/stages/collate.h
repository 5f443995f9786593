// Joins a batch's items field by field.
#pragma once

#include <map>

#include "item/agreement.h"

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

// It takes the items' values.
Collated collate(std::vector<Item>& items, const Padding& padding, const Agreement& agreement);

}  // namespace tdx
