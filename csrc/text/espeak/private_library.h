// A copy of a C library whose whole state can be saved and put back.
#pragma once

#include <pthread.h>

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "text/espeak/library_copy.h"

namespace tdx::text {

// One thread uses it at a time, and calls `restore` before its functions.
class PrivateLibrary {
 public:
  struct Region {
    std::span<std::byte> memory;
    std::vector<std::byte> saved;  // empty for zeros, which are most of it and quicker to write
  };
  using Snapshot = std::vector<Region>;

  explicit PrivateLibrary(const std::string& name);
  PrivateLibrary(const PrivateLibrary&) = delete;
  ~PrivateLibrary() { restore({}); }

  template <class Signature>
  Signature* function(const char* name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

  // Stops the threads that the library has started, which would see `restore` change their variables.
  void stop_threads();

  // What the library has allocated since the last `save` or `restore`, and not freed.
  const std::vector<std::span<std::byte>>& new_blocks() const { return new_blocks_; }

  // The global variables and the heap. `parent` is the snapshot that was restored last.
  Snapshot save(const Snapshot& parent);
  // It also frees the new blocks.
  void restore(const Snapshot& snapshot);

 private:
  struct Imports;

  void* symbol(const char* name) const;

  LibraryCopy copy_;
  std::vector<std::span<std::byte>> new_blocks_;
  std::deque<void*> freed_blocks_;
  std::vector<pthread_t> threads_;
};

}  // namespace tdx::text
