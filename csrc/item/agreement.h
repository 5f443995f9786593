// Tensors may be joined only if their rows are in the same unit.
#pragma once

#include <set>
#include <string>

#include "item/item.h"
#include "support/errors.h"

namespace tdx {

struct Agreement {
  std::set<std::string> fields;  // those that hold the unit
  std::string units, remedy;     // for the message

  bool covers(const Field& field) const { return is_number(field.value) && fields.contains(field.name); }
  void require_equal(double first, double other) const {
    if (first != other) throw ValueError(units, " differ: ", first, " and ", other, "; ", remedy);
  }
};

}  // namespace tdx
