#include "text/espeak/private_library.h"

#include <dlfcn.h>
#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "support/errors.h"

namespace tdx::text {
namespace {

// Larger blocks hold the contents of data files, which never change. Snapshots keep them alive but don't copy them.
constexpr size_t kLargestMutableBlock = 32 << 10;
// espeak-ng goes on reading a dictionary that it has freed, when one word makes it switch languages twice.
constexpr size_t kDelayedFrees = 32;
constexpr size_t kRegionSize = 4096;

thread_local PrivateLibrary* current;

}  // namespace

// What the copy calls in place of the C library's functions.
struct PrivateLibrary::Imports {
  static void* calloc(size_t count, size_t size) {
    void* block = std::calloc(count, size);
    if (block) current->new_blocks_.emplace_back(static_cast<std::byte*>(block), count * size);
    return block;
  }

  // Zeroed, so that no result depends on what the memory held before.
  static void* malloc(size_t size) { return calloc(1, size); }

  static void free(void* block) {
    // A block that a snapshot holds comes back into use with it.
    if (!std::erase_if(current->new_blocks_, [&](auto known) { return known.data() == block; })) return;
    auto& freed = current->freed_blocks_;
    freed.push_back(block);
    if (freed.size() > kDelayedFrees) {
      std::free(freed.front());
      freed.pop_front();
    }
  }

  static void* realloc(void* block, size_t size) {
    void* moved = malloc(size);
    if (moved && block) {
      std::memcpy(moved, block, std::min(size, malloc_usable_size(block)));
      free(block);
    }
    return moved;
  }

  static int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*body)(void*), void* argument) {
    const int error = ::pthread_create(thread, attributes, body, argument);
    if (!error) current->threads_.push_back(*thread);
    return error;
  }

  // The locale belongs to the whole process, and espeak-ng has character tables of its own.
  static const char* setlocale(int, const char* locale) { return locale; }
};

PrivateLibrary::PrivateLibrary(const std::string& name)
    : copy_(load_copy(name, {{"malloc", reinterpret_cast<void*>(Imports::malloc)},
                             {"calloc", reinterpret_cast<void*>(Imports::calloc)},
                             {"realloc", reinterpret_cast<void*>(Imports::realloc)},
                             {"free", reinterpret_cast<void*>(Imports::free)},
                             {"pthread_create", reinterpret_cast<void*>(Imports::pthread_create)},
                             {"setlocale", reinterpret_cast<void*>(Imports::setlocale)}})) {
  current = this;
}

void* PrivateLibrary::symbol(const char* name) const {
  void* address = dlsym(copy_.handle.get(), name);
  if (!address) throw RuntimeError("the library has no function ", name);
  return address;
}

void PrivateLibrary::stop_threads() {
  for (const pthread_t thread : std::exchange(threads_, {})) {
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
  }
}

PrivateLibrary::Snapshot PrivateLibrary::save(const Snapshot& parent) {
  Snapshot snapshot = parent;
  for (size_t at = 0; parent.empty() && at < copy_.variables.size(); at += kRegionSize) {
    snapshot.push_back({copy_.variables.subspan(at, std::min(kRegionSize, copy_.variables.size() - at))});
  }
  for (const auto block : std::exchange(new_blocks_, {})) {
    if (block.size() <= kLargestMutableBlock) snapshot.push_back({block});
  }
  for (auto& [memory, saved] : snapshot) {
    const bool is_zero = std::ranges::all_of(memory, [](std::byte b) { return b == std::byte{}; });
    saved = is_zero ? std::vector<std::byte>() : std::vector(memory.begin(), memory.end());
  }
  return snapshot;
}

void PrivateLibrary::restore(const Snapshot& snapshot) {
  current = this;
  for (const auto block : new_blocks_) std::free(block.data());
  for (void* block : freed_blocks_) std::free(block);
  new_blocks_.clear();
  freed_blocks_.clear();
  for (const auto& [memory, saved] : snapshot) {
    saved.empty() ? std::memset(memory.data(), 0, memory.size())
                  : std::memcpy(memory.data(), saved.data(), saved.size());
  }
}

}  // namespace tdx::text
