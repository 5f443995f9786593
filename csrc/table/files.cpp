#include "table/files.h"

#include <sys/stat.h>

#include <limits>

#include "support/parallel.h"

namespace tdx {

std::vector<int64_t> missing_files(const std::vector<std::string>& paths) {
  std::vector<char> exists(paths.size());
  parallel_for(paths.size(), [&](size_t index) {
    const std::string& path = paths[index];
    struct stat status;
    exists[index] = path.find('\0') == path.npos && stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  });
  std::vector<int64_t> missing;
  for (int64_t index = 0; index < std::ssize(paths); ++index) {
    if (!exists[index]) missing.push_back(index);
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
