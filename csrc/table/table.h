// A dataset stored as columns. Corpora and shards are both tables.
#pragma once

#include "item/dataset.h"
#include "table/column.h"

namespace tdx {

// `keys` is a column of str, sorted and unique. Several columns may hold one field, as when its type differs between
// rows; the last that has a row wins. `call` is what pickle repeats.
DatasetPtr make_table(Column keys, std::vector<Column> columns, Call call);

}  // namespace tdx
