#include "table/files.h"

#include <sys/stat.h>

#include <limits>

#include "support/parallel.h"

namespace tdx {

std::vector<int64_t> missing_files(const Column& paths) {
  // The segments of a recording usually follow one another.
  const auto repeats = [&](int64_t row) {
    return row > 0 && paths.has(row - 1) && paths.text(row - 1) == paths.text(row);
  };
  std::vector<char> exists(paths.rows());
  parallel_for(exists.size(), [&](size_t row) {
    if (!paths.has(row) || repeats(row)) return;
    const auto path = std::get<std::string>(paths.at(row));
    struct stat status;
    exists[row] = path.find('\0') == path.npos && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  });
  std::vector<int64_t> missing;
  for (int64_t row = 0; row < paths.rows(); ++row) {
    if (!paths.has(row)) continue;
    if (repeats(row)) exists[row] = exists[row - 1];
    if (!exists[row]) missing.push_back(row);
  }
  return missing;
}

std::vector<double> measure_files(const Column& files, const std::function<double(const Value&)>& measure) {
  std::vector<double> results(files.rows(), std::numeric_limits<double>::quiet_NaN());
  parallel_for(results.size(), [&](size_t row) {
    try {
      if (files.has(row)) results[row] = measure(files.at(row));
    } catch (const std::exception&) {
      // Reading the file reports the cause.
    }
  });
  return results;
}

}  // namespace tdx
