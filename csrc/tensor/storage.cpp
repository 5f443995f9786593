#include "tensor/storage.h"

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <bit>
#include <mutex>
#include <new>
#include <vector>

namespace tdx {
namespace {

constexpr size_t kAlignment = 64;
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kSmallestRecycled = SIZE_MAX;  // recycling would hide overruns from the sanitiser
#else
constexpr size_t kSmallestRecycled = size_t{64} << 10;
#endif
constexpr size_t kSmallestWithHugePages = size_t{4} << 20;
constexpr size_t kMostIdleBytes = size_t{512} << 20;

// Blocks are mapped in powers of two: pages that are never touched cost nothing, and few sizes mean frequent reuse.
class BlockPool {
 public:
  static BlockPool& instance() {
    static BlockPool* pool = new BlockPool;  // never destroyed: tensors may outlive static objects
    return *pool;
  }

  std::byte* take(size_t capacity) {
    Shelf& shelf = shelf_for(capacity);
    if (const std::lock_guard lock(shelf.mutex); !shelf.blocks.empty()) {
      std::byte* block = shelf.blocks.back();
      shelf.blocks.pop_back();
      idle_bytes_ -= capacity;
      return block;
    }
    void* block = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    if (capacity >= kSmallestWithHugePages) madvise(block, capacity, MADV_HUGEPAGE);
#endif
    return static_cast<std::byte*>(block);
  }

  void give_back(std::byte* block, size_t capacity) {
    if (idle_bytes_ + capacity > kMostIdleBytes) {
      munmap(block, capacity);
      return;
    }
    Shelf& shelf = shelf_for(capacity);
    const std::lock_guard lock(shelf.mutex);
    shelf.blocks.push_back(block);
    idle_bytes_ += capacity;
  }

  void release_idle() {
    for (size_t power = 0; power < shelves_.size(); ++power) {
      const std::lock_guard lock(shelves_[power].mutex);
      for (std::byte* block : shelves_[power].blocks) munmap(block, size_t{1} << power);
      idle_bytes_ -= shelves_[power].blocks.size() << power;
      shelves_[power].blocks.clear();
    }
  }

 private:
  struct alignas(kAlignment) Shelf {
    std::mutex mutex;
    std::vector<std::byte*> blocks;
  };

  BlockPool() {
    // A forked child must not inherit a lock that another thread held.
    constexpr auto lock = [] {
      for (Shelf& shelf : instance().shelves_) shelf.mutex.lock();
    };
    constexpr auto unlock = [] {
      for (Shelf& shelf : instance().shelves_) shelf.mutex.unlock();
    };
    pthread_atfork(lock, unlock, unlock);
  }

  Shelf& shelf_for(size_t capacity) { return shelves_[std::countr_zero(capacity)]; }

  std::array<Shelf, std::bit_width(kMostIdleBytes)> shelves_;
  std::atomic<size_t> idle_bytes_ = 0;
};

struct RecycledStorage final : Storage {
  explicit RecycledStorage(size_t bytes) : capacity(std::bit_ceil(bytes)) {
    data = BlockPool::instance().take(capacity);
  }
  ~RecycledStorage() override { BlockPool::instance().give_back(data, capacity); }
  size_t capacity;
};

// Aligned by hand, since glibc's aligned allocation is much slower than its plain one.
struct HeapStorage final : Storage {
  explicit HeapStorage(size_t bytes) : block(new std::byte[bytes + kAlignment - 1]) {
    data = block.get() + (-reinterpret_cast<uintptr_t>(block.get()) & (kAlignment - 1));
  }
  std::unique_ptr<std::byte[]> block;
};

struct BorrowedStorage final : Storage {
  std::shared_ptr<const void> owner;
};

}  // namespace

std::shared_ptr<Storage> allocate_storage(int64_t size) {
  const auto bytes = static_cast<size_t>(size);
  std::shared_ptr<Storage> storage;
  if (bytes >= kSmallestRecycled && bytes <= kMostIdleBytes) {
    storage = std::make_shared<RecycledStorage>(bytes);
  } else {
    storage = std::make_shared<HeapStorage>(bytes);
  }
  storage->size = size;
  return storage;
}

std::shared_ptr<Storage> borrow_storage(const void* data, int64_t size, std::shared_ptr<const void> owner) {
  auto storage = std::make_shared<BorrowedStorage>();
  storage->data = static_cast<std::byte*>(const_cast<void*>(data));
  storage->size = size;
  storage->borrowed = true;
  storage->owner = std::move(owner);
  return storage;
}

void release_idle_storage() { BlockPool::instance().release_idle(); }

}  // namespace tdx
