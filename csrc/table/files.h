// Questions about all the clips of a corpus, answered on all cores.
#pragma once

#include <functional>

#include "table/column.h"

namespace tdx {

// The rows of a column of paths at which there is no regular file.
std::vector<int64_t> missing_files(const Column& paths);

// What `measure` gives for each file in a column of paths or bytes, or NaN where it fails.
std::vector<double> measure_files(const Column& files, const std::function<double(const Value&)>& measure);

}  // namespace tdx
