#include "tensor/cast.h"

#include <bit>
#include <cmath>
#include <complex>
#include <cstring>

#include "support/errors.h"
#include "tensor/copy.h"

namespace tdx {
namespace {

// A 16-bit float with `kFraction` bits after the point. Like torch, it converts through float32, and rounds to even.
template <int kFraction>
struct ShortFloat {
  static constexpr int kDropped = 23 - kFraction, kBias = (1 << (14 - kFraction)) - 1;
  static constexpr uint32_t kInfinity = 0x7fff >> kFraction << kFraction, kRebias = (127 - kBias) << 23;
  // Adding this power of two leaves exactly a subnormal's bits at the bottom of a float32.
  static constexpr float kSubnormalShift = std::bit_cast<float>(kRebias + ((kDropped + 1) << 23));

  ShortFloat() = default;

  explicit ShortFloat(float value) {
    const uint32_t magnitude = std::bit_cast<uint32_t>(std::fabs(value));
    uint32_t result = (magnitude - kRebias + (1 << (kDropped - 1)) - 1 + (magnitude >> kDropped & 1)) >> kDropped;
    if (magnitude < kRebias + (1 << 23)) {
      result = std::bit_cast<uint32_t>(std::fabs(value) + kSubnormalShift) - std::bit_cast<uint32_t>(kSubnormalShift);
    }
    result = std::isnan(value) ? kInfinity | 1 << (kFraction - 1) : std::min(result, kInfinity);
    bits = static_cast<uint16_t>(result | std::signbit(value) << 15);
  }

  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fff;
    float value = std::bit_cast<float>((magnitude << kDropped) + kRebias);
    if (magnitude >= kInfinity) value = std::bit_cast<float>(magnitude << kDropped | 0x7f800000);
    if (magnitude < 1 << kFraction)
      value = std::bit_cast<float>(std::bit_cast<uint32_t>(kSubnormalShift) + magnitude) - kSubnormalShift;
    return bits >> 15 ? -value : value;
  }

  uint16_t bits;
};

// Any byte may turn up in borrowed memory, and only two of them are valid in a bool.
struct Boolean {
  uint8_t byte;
};

template <class Visit>
void with_type(DType dtype, Visit visit) {
  switch (dtype) {
    case DType::bool_:
      return visit(Boolean());
    case DType::uint8:
      return visit(uint8_t());
    case DType::int8:
      return visit(int8_t());
    case DType::int16:
      return visit(int16_t());
    case DType::int32:
      return visit(int32_t());
    case DType::int64:
      return visit(int64_t());
    case DType::float16:
      return visit(ShortFloat<10>());
    case DType::bfloat16:
      return visit(ShortFloat<7>());
    case DType::float32:
      return visit(float());
    case DType::float64:
      return visit(double());
    case DType::uint16:
      return visit(uint16_t());
    case DType::uint32:
      return visit(uint32_t());
    case DType::uint64:
      return visit(uint64_t());
    case DType::complex64:
      return visit(std::complex<float>());
    case DType::complex128:
      return visit(std::complex<double>());
  }
}

template <class Type>
constexpr bool kIsShortFloat = requires { Type::kBias; };
template <class Type>
constexpr bool kIsComplex = requires(Type value) { value.imag(); };

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return convert<To>(static_cast<uint8_t>(value.byte != 0));
  } else if constexpr (kIsShortFloat<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return {value != From(0)};
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return convert<To>(value.real());
  } else if constexpr (kIsShortFloat<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // A float that doesn't fit has no defined integer. This takes the low bits where there are any.
    if (std::is_same_v<To, uint64_t> && value >= 0 && value < From(0x1p64)) return static_cast<To>(value);
    return static_cast<To>(std::fabs(value) < From(0x1p63) ? static_cast<int64_t>(value) : INT64_MIN);
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void cast_row(const Row& row) {
  const auto [source, source_step, target, target_step, count] = row;
  for (int64_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, source + i * source_step, sizeof value);
    const To result = convert<To>(value);
    std::memcpy(target + i * target_step, &result, sizeof result);
  }
}

}  // namespace

void cast_elements(const Tensor& source, const Tensor& target) {
  if (source.dtype() == target.dtype()) return copy_elements(source, target);
  void (*cast)(const Row&) = nullptr;
  with_type(source.dtype(),
            [&]<class From>(From) { with_type(target.dtype(), [&]<class To>(To) { cast = cast_row<To, From>; }); });
  for_each_row(source, target, cast);
}

Tensor scalar_tensor(double value, DType dtype) {
  const Tensor wide = Tensor::empty({}, DType::float64), scalar = Tensor::empty({}, dtype);
  *wide.data<double>() = value;
  cast_elements(wide, scalar);
  cast_elements(scalar, wide);
  const dlpack::TypeCode code = to_dlpack(dtype).code;
  const bool rounds =
      code == dlpack::TypeCode::floating || code == dlpack::TypeCode::bfloat || code == dlpack::TypeCode::complex;
  if (!rounds && *wide.data<double>() != value) throw ValueError(name_of(dtype), " cannot hold the value ", value);
  return scalar;
}

void fill_bytes(std::byte* target, int64_t count, const Tensor& scalar) {
  if (count == 0) return;
  int64_t filled = size_of(scalar.dtype());
  std::memcpy(target, scalar.data(), filled);
  // Doubles what is filled, up to a block that stays in the cache.
  for (int64_t block = filled; filled < count; filled += block) {
    block = std::min({filled, count - filled, int64_t{16} << 10});
    std::memcpy(target + filled, target, block);
  }
}

}  // namespace tdx
