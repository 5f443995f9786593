// Questions about all the clips of a corpus, answered on all cores.
#pragma once

#include "table/column.h"

namespace tdx {

// The positions of the paths at which there is no regular file.
std::vector<int64_t> missing_files(const std::vector<std::string>& paths);

// The seconds of each audio file in a column of bytes, or NaN where it can't be read. Only headers are touched.
std::vector<double> embedded_durations(const Column& files);

}  // namespace tdx
