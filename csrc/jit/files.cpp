#include "jit/files.h"

#include <unistd.h>

#include <fstream>
#include <random>

namespace tdx::jit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(int code, const fs::path& path) {
  if (code == ENOENT) throw MissingFile(code, std::generic_category(), path.string());
  throw std::system_error(code, std::generic_category(), path.string());
}

void refuse_other_than_file(const fs::path& path) {
  if (fs::is_directory(path)) fail(EISDIR, path);
  if (fs::is_other(path)) throw std::invalid_argument(path.string() + " is not a regular file");
}

}  // namespace

void require_readable(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) fail(errno, path);
  refuse_other_than_file(path);
}

void replace_file(const fs::path& path, std::string_view content) {
  refuse_other_than_file(path);
  const fs::path target = fs::weakly_canonical(path);
  const fs::path draft = target.parent_path() / (".draft-" + std::to_string(std::random_device()()));
  std::ofstream file(draft, std::ios::binary);
  std::error_code ignored;  // There may be no old file.
  if (const auto old = fs::status(target, ignored); fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
  if (file << content) file.close();
  if (file && std::rename(draft.c_str(), target.c_str()) == 0) return;
  const int code = errno;
  std::remove(draft.c_str());
  fail(code, path);
}

}  // namespace tdx::jit
