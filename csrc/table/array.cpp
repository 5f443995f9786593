#include "table/array.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <algorithm>
#include <cstddef>

#include "support/errors.h"

namespace tdx {
namespace {

DType parse_dtype(std::string_view name) {
  if (const auto dtype = dtype_named(name)) return *dtype;
  throw ValueError("there is no dtype '", name, "'");
}

}  // namespace

Array::Array(std::string_view bytes, std::string_view dtype, std::shared_ptr<const void> owner)
    : bytes_(bytes), owner_(std::move(owner)), dtype_(parse_dtype(dtype)), size_(std::ssize(bytes) / size_of(dtype_)) {
  if ((bytes.size() | reinterpret_cast<uintptr_t>(bytes.data())) % size_of(dtype_) != 0) {
    throw ValueError("an array of ", dtype_, " must start and end at a multiple of ", size_of(dtype_), " bytes");
  }
}

Array Array::copy_of(std::string_view bytes, std::string_view dtype) {
  const std::shared_ptr<char[]> copy(new char[std::max(bytes.size(), alignof(std::max_align_t))]);
  std::ranges::copy(bytes, copy.get());
  return Array({copy.get(), bytes.size()}, dtype, copy);
}

Array Array::map(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw OSError(errno, path);
  const std::shared_ptr<void> closer(nullptr, [descriptor](void*) { close(descriptor); });

  struct stat status;
  if (fstat(descriptor, &status) != 0) throw OSError(errno, path);
  if (S_ISDIR(status.st_mode)) throw OSError(EISDIR, path);
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return copy_of({}, "uint8");

  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) throw OSError(errno, path);
  return Array({static_cast<const char*>(address), size}, "uint8",
               std::shared_ptr<void>(address, [size](void* start) { munmap(start, size); }));
}

Array Array::view(int64_t start, int64_t stop, std::string_view dtype) const {
  if (start < 0 || stop < start || stop > std::ssize(bytes_)) {
    throw ValueError("the bytes from ", start, " to ", stop, " are out of range for ", bytes_.size(), " bytes");
  }
  return Array(bytes_.substr(start, stop - start), dtype, owner_);
}

void trim_heap() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace tdx
