// Sorting a manifest's keys without a Python object for each.
#pragma once

#include <optional>
#include <utility>

#include "table/column.h"

namespace tdx {

struct SortedRows {
  std::optional<Array> order;  // int32, or nothing if the rows are in order already
  // Two rows with the same text, of which the second comes as early as any such row.
  std::optional<std::pair<int64_t, int64_t>> duplicate;
};

// Orders the rows of a column of str by their bytes.
SortedRows sort_rows(const Column& keys);

}  // namespace tdx
