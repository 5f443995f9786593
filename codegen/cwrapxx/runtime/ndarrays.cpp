// Compiled only into extensions that have arrays.
#include "ndarrays.h"

#include <complex>
#include <cstring>

#include "array_sources.cpp"
#include "numpy.cpp"

namespace cwrapxx {
namespace {

// Holds every number that an array can, exactly.
using Widest = std::complex<long double>;
static_assert(std::numeric_limits<long double>::digits >= 64, "long double must hold a 64-bit integer");

// Gives false, and does nothing, for a dtype that C++ has no type for.
bool with_type_of(DType dtype, auto action) {
  const auto attempt = [&]<class... Types>(std::type_identity<Types>...) {
    return (... || (dtype == dtype_of<Types>() && (action(Types()), true)));
  };
  using std::type_identity;
  return attempt(type_identity<bool>(), type_identity<std::int8_t>(), type_identity<std::int16_t>(),
                 type_identity<std::int32_t>(), type_identity<std::int64_t>(), type_identity<std::uint8_t>(),
                 type_identity<std::uint16_t>(), type_identity<std::uint32_t>(), type_identity<std::uint64_t>(),
                 type_identity<float>(), type_identity<double>(), type_identity<std::complex<float>>(),
                 type_identity<std::complex<double>>());
}

template <class T>
Widest read_number(const char* place) {
  std::conditional_t<std::is_same_v<T, bool>, unsigned char, T> number;
  std::memcpy(&number, place, sizeof(T));
  if constexpr (IsComplex<T>) {
    return {number.real(), number.imag()};
  } else {
    return static_cast<long double>(static_cast<T>(number));
  }
}

// Gives whether the number is kept exactly.
template <class T>
bool write_number(Widest number, char* place) {
  T narrowed;
  if constexpr (IsComplex<T>) {
    narrowed = T(number);
  } else {
    const auto outside = [&](auto least, auto most) { return number.real() < least || number.real() > most; };
    if (std::is_integral_v<T> && outside(std::numeric_limits<T>::min(), std::numeric_limits<T>::max())) return false;
    narrowed = static_cast<T>(number.real());
  }
  std::memcpy(place, &narrowed, sizeof(T));
  return number != number || read_number<T>(place) == number;
}

void copy_bytes(int size, const char* source, const Layout& from, char* target, const Layout& to) {
  const auto copy = [&]<std::size_t kSize>(std::integral_constant<std::size_t, kSize>) {
    for_each_element(from, to,
                     [&](std::ptrdiff_t in, std::ptrdiff_t out) { std::memcpy(target + out, source + in, kSize); });
  };
  if (size == 1) return copy(std::integral_constant<std::size_t, 1>());
  if (size == 2) return copy(std::integral_constant<std::size_t, 2>());
  if (size == 4) return copy(std::integral_constant<std::size_t, 4>());
  if (size == 8) return copy(std::integral_constant<std::size_t, 8>());
  copy(std::integral_constant<std::size_t, 16>());
}

Layout in_bytes(Layout layout, DType dtype) {
  for (std::ptrdiff_t& stride : layout.strides) stride *= dtype.size;
  return layout;
}

// Gives false at a number that the target can't hold exactly.
bool convert_numbers(const ArraySource& source, DType dtype, char* target, const Layout& to) {
  if (source.dtype == dtype && !source.is_swapped) {
    copy_bytes(dtype.size, source.data, source.in_bytes, target, in_bytes(to, dtype));
    return true;
  }
  Widest (*read)(const char*) = nullptr;
  bool (*write)(Widest, char*) = nullptr;
  with_type_of(source.dtype, [&]<class T>(T) { read = read_number<T>; });
  with_type_of(dtype, [&]<class T>(T) { write = write_number<T>; });
  const int part = source.dtype.kind == DType::kComplex ? source.dtype.size / 2 : source.dtype.size;
  bool is_exact = true;
  for_each_element(source.in_bytes, in_bytes(to, dtype), [&](std::ptrdiff_t in, std::ptrdiff_t out) {
    char bytes[16];
    std::memcpy(bytes, source.data + in, static_cast<std::size_t>(source.dtype.size));
    for (int start = 0; source.is_swapped && start < source.dtype.size; start += part) {
      std::reverse(bytes + start, bytes + start + part);
    }
    is_exact = write(read(bytes), target + out) && is_exact;
  });
  return is_exact;
}

// Whether the memory can be read as the C++ numbers where it lies.
bool is_native(const ArraySource& source, const ArrayRequest& request) {
  const Layout& layout = source.in_bytes;
  for (std::size_t axis = 0; axis < layout.shape.rank; ++axis) {
    if (layout.shape.sizes[axis] > 1 && (layout.strides[axis] & (request.dtype.size - 1)) != 0) return false;
  }
  const bool is_aligned = (reinterpret_cast<std::uintptr_t>(source.data) & (request.alignment - 1)) == 0;
  return is_aligned && source.dtype == request.dtype && !source.is_swapped;
}

constexpr std::size_t kStrictestAlignment = 64;  // That any of Eigen's types asks for.

char* hold_bytes(std::size_t count, Held& held) {
  struct alignas(kStrictestAlignment) Block {
    char bytes[kStrictestAlignment];
  };
  return reinterpret_cast<char*>(held.make<std::vector<Block>>(count / sizeof(Block) + 1).data());
}

bool refuse(Loading& loading, PyObject* error, const std::string& reason) {
  if (loading.convert) loading.explain(error, reason);
  return false;
}

[[gnu::cold]] bool refuse_shape(const Shape& shape, const Shape& wanted, Loading& loading) {
  if (shape.rank != wanted.rank) {
    return refuse(loading, PyExc_TypeError,
                  "must have " + std::to_string(wanted.rank) + " dimension(s), not " + std::to_string(shape.rank));
  }
  return refuse(loading, PyExc_ValueError, "must have the shape " + wanted.text() + ", not " + shape.text());
}

bool check_shape(const Shape& shape, const ArrayRequest& request, Loading& loading) {
  if (request.shape && !shape.matches(*request.shape)) return refuse_shape(shape, *request.shape, loading);
  if (!request.has_shape) return true;
  Shape wanted;
  return request.has_shape(shape, wanted) || refuse_shape(shape, wanted, loading);
}

// Whole numbers convert if each is kept exactly, and others only to a wider type.
bool check_dtype(const ArraySource& source, const ArrayRequest& request, Loading& loading) {
  if (source.dtype == request.dtype) return true;
  const bool widens = widens_to(source.dtype, request.dtype);
  const bool may_fit = source.dtype.is_whole() && request.dtype.kind != DType::kBool;
  if (request.writable || !(widens || may_fit) || !with_type_of(source.dtype, [](auto) {})) {
    return refuse(loading, PyExc_TypeError,
                  std::string("must have the dtype ") + name_of(request.dtype) + ", not " + source.describe_dtype());
  }
  if (loading.convert && loading.by_dtype && !widens) loading.refuse_dtype();
  return loading.convert && (widens || !loading.by_dtype);
}

}  // namespace

bool load_array(PyObject* object, Loading& loading, const ArrayRequest& request, void*& data, Layout& layout) {
  ArraySource source{layout};
  if (!open_array(object, request.writable, loading, source)) return false;
  if (!check_dtype(source, request, loading) || !check_shape(source.in_bytes.shape, request, loading)) return false;
  if (request.writable && source.is_read_only) return refuse(loading, PyExc_TypeError, "must be writable");
  loading.held->mark_viewed();
  data = source.data;
  const bool is_usable = is_native(source, request);
  if (is_usable) {
    const int shift = __builtin_ctz(static_cast<unsigned>(request.dtype.size));
    for (std::size_t axis = 0; axis < layout.shape.rank; ++axis) layout.strides[axis] >>= shift;
    if (request.shows(data, layout)) return true;
    layout = in_bytes(layout, request.dtype);
  }
  if (request.writable) {
    const char* wanted = !is_usable                   ? "aligned, and in this machine's byte order"
                         : request.order == Order::kF ? "in Fortran order, with contiguous columns"
                                                      : "contiguous, in C order";
    return refuse(loading, PyExc_TypeError, std::string("is written to, so it can't be copied, and must be ") + wanted);
  }

  const Layout dense = Layout::dense(layout.shape, request.order);
  const Shape size{layout.shape.count(), request.dtype.size};
  data = hold_bytes(static_cast<std::size_t>(size.count()), *loading.held);
  if (!request.shows(data, dense)) return refuse(loading, PyExc_TypeError, "doesn't have the strides that C++ needs");
  const bool is_exact = convert_numbers(source, request.dtype, static_cast<char*>(data), dense);
  layout = dense;
  if (is_exact) return true;
  return refuse(loading, PyExc_OverflowError, std::string("holds a number that doesn't fit ") + name_of(request.dtype));
}

PyObject* copy_to_ndarray(DType dtype, const void* data, const Layout& layout, bool writable, PyObject* lent) {
  const Layout dense = Layout::dense(layout.shape, layout.is_dense(Order::kF) ? Order::kF : Order::kC);
  const auto size = static_cast<std::size_t>(Shape{layout.shape.count(), dtype.size}.count());
  const auto copy = std::make_shared<std::vector<char>>(size + 1);
  const Layout theirs = in_bytes(layout, dtype), ours = in_bytes(dense, dtype);
  char* original = const_cast<char*>(static_cast<const char*>(data));
  copy_bytes(dtype.size, original, theirs, copy->data(), ours);
  if (lent) when_loan_ends(lent, [=] { copy_bytes(dtype.size, copy->data(), ours, original, theirs); });
  return new_ndarray(dtype, copy->data(), dense, writable, Ref(own(new auto(copy))));
}

char* hold_copy(std::span<const char> memory, Held& held) {
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory.data()) % kStrictestAlignment;
  char* copy = hold_bytes(offset + memory.size(), held) + offset;
  std::copy(memory.begin(), memory.end(), copy);
  return copy;
}

std::span<const char> footprint(DType dtype, const void* data, const Layout& layout) {
  const Layout bytes = in_bytes(layout, dtype);
  return footprint(data, static_cast<std::size_t>(dtype.size), {bytes.shape.sizes.data(), bytes.shape.rank},
                   bytes.strides.data());
}

}  // namespace cwrapxx
