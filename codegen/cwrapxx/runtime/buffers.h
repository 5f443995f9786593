// The buffer protocol, in both directions.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "base.h"
#include "dtype.h"

namespace cwrapxx {

// The numbers that a format of the struct module stands for.
struct Format {
  DType dtype;
  bool is_swapped;  // Its bytes are not in this machine's order.
};
std::optional<Format> format_in(const Py_buffer& view);

// The addresses that strided memory lies between.
std::span<const char> footprint(const void* data, std::size_t item_size, std::span<const Py_ssize_t> shape,
                                const Py_ssize_t* strides);

// Memory that a Python object lends. It stays valid and in place for as long as this lives.
class Buffer {
 public:
  Buffer(PyObject* exporter, int flags);

  void* data() const { return view_->buf; }
  std::size_t size() const { return static_cast<std::size_t>(view_->len); }
  const Py_buffer& view() const { return *view_; }
  std::string_view text() const { return {static_cast<const char*>(data()), size()}; }

  // Throws TypeError unless the memory is plain bytes, or holds numbers of this type.
  template <class T>
  std::span<T> span() const {
    if constexpr (IsNumber<std::remove_const_t<T>> && sizeof(T) > 1) {
      require_items(dtype_of<std::remove_const_t<T>>(), sizeof(T), alignof(T));
    } else {
      require_items(std::nullopt, sizeof(T), alignof(T));
    }
    return {static_cast<T*>(data()), size() / sizeof(T)};
  }

  operator std::string_view() const { return text(); }
  template <class Byte>
    requires(sizeof(Byte) == 1)
  operator std::span<Byte>() const {
    if constexpr (!std::is_const_v<Byte>) require_writable();
    return span<Byte>();
  }

 private:
  void require_items(std::optional<DType> dtype, std::size_t item_size, std::size_t alignment) const;
  void require_writable() const;

  struct Release {
    void operator()(Py_buffer* view) const;
  };
  // On the heap, because a Py_buffer may point into itself.
  std::unique_ptr<Py_buffer, Release> view_;
};

template <int kFlags>
struct BufferWith {
  using Value = Buffer;

  // What stops the memory from moving once the call has returned.
  static Ref pin(PyObject* object) { return Ref(checked(PyMemoryView_FromObject(object))); }

  static std::optional<Value> load(PyObject* object, Loading&) {
    if (!PyObject_CheckBuffer(object)) return std::nullopt;
    return Buffer(object, kFlags | PyBUF_FORMAT);
  }
};

using ReadableBuffer = BufferWith<PyBUF_C_CONTIGUOUS>;
using WritableBuffer = BufferWith<PyBUF_C_CONTIGUOUS | PyBUF_WRITABLE>;
using StridedBuffer = BufferWith<PyBUF_STRIDES>;

// What a class exports.
struct Export {
  void* data;
  const char* format;
  Py_ssize_t item_size;
  bool readonly;
  std::vector<Py_ssize_t> shape;
  std::vector<Py_ssize_t> strides = {};  // In elements. None means row-major.
  bool copy = false;
};

template <class T>
constexpr const char* format_of() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "A buffer's data must point to numbers");
  if constexpr (std::is_same_v<T, bool>) return "?";
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "f" : "d";
  if constexpr (std::is_signed_v<T>) return sizeof(T) == 1 ? "b" : sizeof(T) == 2 ? "h" : sizeof(T) == 4 ? "i" : "q";
  return sizeof(T) == 1 ? "B" : sizeof(T) == 2 ? "H" : sizeof(T) == 4 ? "I" : "Q";
}

template <class... Numbers>
std::vector<Py_ssize_t> extents(Numbers... numbers) {
  return {static_cast<Py_ssize_t>(numbers)...};
}

template <class T>
Export export_of(T* data, std::vector<Py_ssize_t> shape) {
  using Number = std::remove_const_t<T>;
  return {const_cast<Number*>(data), format_of<Number>(), sizeof(T), std::is_const_v<T>, std::move(shape)};
}

using Exporter = Export (*)(PyObject* self);

int fill_view(PyObject* self, Py_buffer* view, int flags, Exporter exporter);
void release_view(PyObject* self, Py_buffer* view);

template <Exporter kExporter>
int get_view(PyObject* self, Py_buffer* view, int flags) {
  return fill_view(self, view, flags, kExporter);
}

}  // namespace cwrapxx
