#include "item/source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tdx {

// It delegates, so that the destructor closes the file if this body throws.
Source::Source(std::string path) : Source(Bytes{}) {
  path_ = std::move(path);
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status;
  if (descriptor_ < 0 || fstat(descriptor_, &status) != 0) throw OSError(errno, path_);
  if (S_ISDIR(status.st_mode)) throw OSError(EISDIR, path_);
  if (!S_ISREG(status.st_mode)) throw ValueError("cannot read ", name(), ": it is not a regular file");
  size_ = status.st_size;
  const int64_t count = std::min<int64_t>(size_, head_.size());
  read_from_disk(0, count, head_.data());
  known_.view = std::string_view(head_.data(), count);
}

Source::Source(Bytes bytes) : size_(std::ssize(bytes.view)), known_(std::move(bytes)) {}

Source Source::of(const Item& item, std::string_view field) {
  if (const auto* bytes = std::get_if<Bytes>(&item.at(field))) return Source(*bytes);
  return Source(item.path(field));
}

Source::~Source() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string Source::name() const { return descriptor_ < 0 ? concat("<", size_, " bytes>") : concat("'", path_, "'"); }

void Source::require(int64_t offset, int64_t count) const {
  if (offset < 0 || count < 0 || count > size_ - offset) {
    throw ValueError("the file is cut short: it has ", size_, " bytes, but its header calls for ",
                     static_cast<uint64_t>(offset) + static_cast<uint64_t>(count));
  }
}

void Source::read(int64_t offset, int64_t count, void* target) const {
  require(offset, count);
  if (offset + count > std::ssize(known_.view)) return read_from_disk(offset, count, static_cast<char*>(target));
  if (count > 0) std::memcpy(target, known_.view.data() + offset, count);
}

void Source::read_from_disk(int64_t offset, int64_t count, char* target) const {
  constexpr int64_t kMostAtOnce = int64_t{1} << 30;  // macOS refuses reads of 2 GiB
  for (int64_t done = 0; done < count;) {
    const ssize_t got = pread(descriptor_, target + done, std::min(count - done, kMostAtOnce), offset + done);
    if (got < 0 && errno != EINTR) throw OSError(errno, path_);
    if (got == 0) throw ValueError("the file was cut short while it was being read");
    done += std::max<ssize_t>(got, 0);
  }
}

Tensor Source::tensor(int64_t offset, Dims shape, DType dtype) const {
  const int64_t count = checked_product(count_elements(shape), size_of(dtype));
  require(offset, count);
  if (known_.owner && reinterpret_cast<uintptr_t>(known_.view.data() + offset) % size_of(dtype) == 0) {
    return Tensor::borrow(known_.view.data() + offset, std::move(shape), dtype, known_.owner);
  }
  Tensor tensor = Tensor::empty(std::move(shape), dtype);
  read(offset, count, tensor.data());
  return tensor;
}

std::string Source::text(int64_t offset, int64_t count) const {
  if (offset < 0 || offset >= size_) return {};
  std::string text(std::min(count, size_ - offset), '\0');
  read(offset, std::ssize(text), text.data());
  return text;
}

uint64_t Source::number(int64_t offset, int width, std::endian order) const {
  std::array<uint8_t, 8> bytes;
  read(offset, width, bytes.data());
  uint64_t number = 0;
  for (int i = 0; i < width; ++i) number = number << 8 | bytes[order == std::endian::big ? i : width - 1 - i];
  return number;
}

void release_bytes(Item& item, std::string_view field) {
  if (std::holds_alternative<Bytes>(item.at(field))) item.set(field, None{});
}

int64_t Cursor::read(void* target, int64_t count) noexcept {
  constexpr int64_t kLargestBuffered = 4 << 10, kBufferSize = 16 << 10;
  count = std::min(count, size_ - position_);
  if (count <= 0) return 0;
  try {
    if (count > kLargestBuffered) {
      source_.read(begin_ + position_, count, target);
    } else {
      if (position_ < buffer_start_ || position_ + count > buffer_start_ + std::ssize(buffer_)) {
        buffer_ = source_.text(begin_ + position_, kBufferSize);
        buffer_start_ = position_;
      }
      std::memcpy(target, buffer_.data() + (position_ - buffer_start_), count);
    }
  } catch (...) {
    failure_ = std::current_exception();
    return 0;
  }
  position_ += count;
  return count;
}

int64_t Cursor::seek(int64_t offset, int whence) noexcept {
  const int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size_;
  if (__builtin_add_overflow(base, offset, &offset) || offset < 0) return -1;
  return position_ = offset;
}

void Cursor::rethrow() const {
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace tdx
