// Random access to the bytes of a file, on disk or in memory.
#pragma once

#include <array>
#include <bit>

#include "item/item.h"
#include "support/errors.h"

namespace tdx {

class Source {
 public:
  explicit Source(std::string path);
  explicit Source(Bytes bytes);
  // From a field that holds a path or bytes.
  static Source of(const Item& item, std::string_view field);
  Source(const Source&) = delete;
  ~Source();

  int64_t size() const { return size_; }
  // The path, for messages.
  std::string name() const;

  // Asking for bytes past the end is an error.
  void read(int64_t offset, int64_t count, void* target) const;
  // Row-major elements. It is a view if the source is in memory and they are aligned.
  Tensor tensor(int64_t offset, Dims shape, DType dtype) const;
  // Stops at the end of the file.
  std::string text(int64_t offset, int64_t count) const;
  // An unsigned number of `width` bytes.
  uint64_t number(int64_t offset, int width, std::endian order = std::endian::little) const;

  // Raises unless the file has those bytes.
  void require(int64_t offset, int64_t count) const;

 private:
  void read_from_disk(int64_t offset, int64_t count, char* target) const;

  std::string path_;
  int descriptor_ = -1;
  int64_t size_ = 0;
  // All of a source in memory, or the start of a file: one system call then serves a whole header.
  Bytes known_;
  std::array<char, 512> head_;
};

// Sets a field that holds bytes to None. Otherwise every batch would copy whole files into Python.
void release_bytes(Item& item, std::string_view field);

// Runs `read`, and names the source in any ValueError.
template <class Read>
auto naming_errors(const Source& source, Read read) {
  try {
    return read();
  } catch (const ValueError& error) {
    throw ValueError("cannot read ", source.name(), ": ", error.what());
  } catch (const OverflowError&) {
    throw ValueError("cannot read ", source.name(), ": its header gives sizes that overflow 64 bits");
  }
}

// A position in a source, for libraries that read through callbacks. Exceptions must not cross their C frames, so a
// failure looks like the end of the file until `rethrow` is called.
class Cursor {
 public:
  Cursor(const Source& source, int64_t begin, int64_t end) : source_(source), begin_(begin), size_(end - begin) {}

  // From the context pointer that a callback gets.
  static Cursor& at(void* context) { return *static_cast<Cursor*>(context); }

  int64_t size() const { return size_; }
  int64_t position() const { return position_; }
  // As the system calls `read` and `lseek`.
  int64_t read(void* target, int64_t count) noexcept;
  int64_t seek(int64_t offset, int whence) noexcept;
  void rethrow() const;

 private:
  const Source& source_;
  int64_t begin_, size_, position_ = 0;
  // Some libraries ask for a few bytes at a time.
  std::string buffer_;
  int64_t buffer_start_ = 0;
  std::exception_ptr failure_;
};

}  // namespace tdx
