// Loads a shared library once more, with global variables of its own.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tdx::text {

using LibraryHandle = std::unique_ptr<void, int (*)(void*)>;

struct LibraryCopy {
  LibraryHandle handle;
  std::span<std::byte> variables;
};

// `name` is as dlopen takes it. The copy calls `replacements` in place of the imported functions with those names.
LibraryCopy load_copy(const std::string& name, const std::map<std::string_view, void*>& replacements);

}  // namespace tdx::text
