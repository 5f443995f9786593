// The memory that tensors view.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tensor/dtype.h"

namespace tdx {

// Subclasses own the memory and release it in their destructors.
struct Storage {
  Storage() = default;
  Storage(const Storage&) = delete;
  virtual ~Storage() = default;

  std::byte* data = nullptr;
  int64_t size = 0;  // in bytes
  Device device;
  bool pinned = false;
  bool read_only = false;
  // Code outside the core may reach this memory too, so a consumer of items must get a copy.
  bool borrowed = false;
};

// Uninitialised host memory, aligned to 64 bytes. Large blocks are recycled once their last view is gone, because
// faulting in fresh pages costs more than decoding audio into them.
std::shared_ptr<Storage> allocate_storage(int64_t size);

// Memory that belongs to someone else, and lasts as long as `owner`.
std::shared_ptr<Storage> borrow_storage(const void* data, int64_t size, std::shared_ptr<const void> owner);

// Hands the blocks that wait for reuse back to the system.
void release_idle_storage();

}  // namespace tdx
