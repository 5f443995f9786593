// Files, with the system's reason when they fail.
#pragma once

#include <filesystem>
#include <string_view>
#include <system_error>

namespace tdx::jit {

struct MissingFile : std::system_error {
  using system_error::system_error;
};

void require_readable(const std::filesystem::path& path);

// The file is either whole or as it was.
void replace_file(const std::filesystem::path& path, std::string_view content);

}  // namespace tdx::jit
