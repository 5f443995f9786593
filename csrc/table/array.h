// The memory that a table is made of.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "tensor/dtype.h"

namespace tdx {

// A run of elements that never changes, so what was checked once stays true.
class Array {
 public:
  // `owner` keeps the bytes alive and unchanged.
  Array(std::string_view bytes, std::string_view dtype, std::shared_ptr<const void> owner);
  static Array copy_of(std::string_view bytes, std::string_view dtype);
  // The file's bytes. The mapping holds no descriptor.
  static Array map(const std::filesystem::path& path);

  // The bytes from `start` up to `stop` as elements of `dtype`, which must be aligned there.
  Array view(int64_t start, int64_t stop, std::string_view dtype) const;

  std::string_view bytes() const { return bytes_; }
  const std::shared_ptr<const void>& owner() const { return owner_; }
  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  template <class Element>
  const Element* data() const {
    return reinterpret_cast<const Element*>(bytes_.data());
  }

  // Positions are int32 where that is enough, which halves what a row of a manifest costs beyond its text.
  bool holds_integers() const { return dtype_ == DType::int32 || dtype_ == DType::int64; }
  int64_t integer(int64_t index) const {
    return dtype_ == DType::int32 ? data<int32_t>()[index] : data<int64_t>()[index];
  }

 private:
  std::string_view bytes_;
  std::shared_ptr<const void> owner_;
  DType dtype_;
  int64_t size_;
};

// glibc keeps the memory that building a large table freed, which can be as much as the table itself.
void trim_heap();

}  // namespace tdx
