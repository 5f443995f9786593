#include "tensor/cast_kernels.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/cast_kernels.cpp"
#include <hwy/foreach_target.h>
// Highway requires this order.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tdx::HWY_NAMESPACE {
namespace {

// The compiler keeps a branch around arithmetic on floats, and would then not vectorise the loop.
template <class Bits>
HWY_INLINE Bits choose(bool condition, Bits yes, Bits no) {
  const Bits mask = -static_cast<Bits>(condition);
  return (yes & mask) | (no & ~mask);
}

HWY_INLINE uint32_t bits_of(float value) { return std::bit_cast<uint32_t>(value); }
HWY_INLINE uint64_t bits_of(double value) { return std::bit_cast<uint64_t>(value); }
HWY_INLINE float float_of(uint32_t bits) { return std::bit_cast<float>(bits); }

constexpr uint32_t kSign = 0x80000000, kInfinity = 0x7f800000;

// Like torch's, the 16-bit floats convert through float32, and round to even.
enum class Float16 : uint16_t {};
enum class BFloat16 : uint16_t {};
// Any byte may turn up in borrowed memory, and only two of them are valid in a bool.
enum class Boolean : uint8_t {};

// The difference between the exponents' biases, and the smallest normal float16, both as float32 bits.
constexpr uint32_t kRebias = (127 - 15) << 23, kSmallestNormal = kRebias + (1 << 23);
// Adding this leaves exactly a subnormal float16's bits at the bottom of a float32.
constexpr float kSubnormalShift = 0.5f;

HWY_INLINE uint32_t drop_bits(uint32_t bits, int count) {
  return (bits + (1 << (count - 1)) - 1 + (bits >> count & 1)) >> count;
}

HWY_INLINE float widen(BFloat16 value) { return float_of(static_cast<uint32_t>(value) << 16); }

HWY_INLINE float widen(Float16 value) {
  const uint32_t bits = static_cast<uint32_t>(value), magnitude = bits & 0x7fff;
  const uint32_t subnormal = bits_of(float_of(bits_of(kSubnormalShift) + magnitude) - kSubnormalShift);
  const uint32_t finite = choose(magnitude < 0x400, subnormal, (magnitude << 13) + kRebias);
  return float_of(choose(magnitude < 0x7c00, finite, magnitude << 13 | kInfinity) | (bits << 16 & kSign));
}

HWY_INLINE BFloat16 to_bfloat16(float value) {
  return BFloat16(choose((bits_of(value) & ~kSign) > kInfinity, 0x7fc0u, drop_bits(bits_of(value), 16)));
}

HWY_INLINE Float16 to_float16(float value) {
  const uint32_t magnitude = bits_of(value) & ~kSign;
  const uint32_t subnormal = bits_of(float_of(magnitude) + kSubnormalShift) - bits_of(kSubnormalShift);
  const uint32_t rounded = choose(magnitude < kSmallestNormal, subnormal, drop_bits(magnitude - kRebias, 13));
  return Float16(choose(magnitude > kInfinity, 0x7e00u, std::min(rounded, 0x7c00u)) | (bits_of(value) & kSign) >> 16);
}

// C++ leaves a float that doesn't fit undefined. Here it gives the least integer, as it does in torch on x86.
template <class Integer, class Float>
HWY_INLINE Integer truncate(Float value) {
  constexpr auto kLeast = static_cast<Float>(std::numeric_limits<Integer>::min());
  return static_cast<Integer>(
      std::bit_cast<Float>(choose(std::fabs(value) < -kLeast, bits_of(value), bits_of(kLeast))));
}

template <class Type>
constexpr bool kIsShortFloat = std::is_same_v<Type, Float16> || std::is_same_v<Type, BFloat16>;
template <class Type>
constexpr bool kIsComplex = requires(Type value) { value.imag(); };

template <class To, class From>
HWY_INLINE To convert(From value) {
  if constexpr (std::is_same_v<From, Boolean>) {
    return convert<To>(static_cast<uint8_t>(value != Boolean()));
  } else if constexpr (kIsShortFloat<From>) {
    return widen(value);
  } else if constexpr (std::is_same_v<To, Boolean>) {
    return Boolean(value != From(0));
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return convert<To>(value.real());
  } else if constexpr (std::is_same_v<To, Float16>) {
    return to_float16(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return to_bfloat16(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, uint64_t>) {
    return value >= From(0x1p63) && value < From(0x1p64) ? static_cast<To>(value) : truncate<int64_t>(value);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr bool kFitsInt32 = std::numeric_limits<To>::digits < 32;
    return static_cast<To>(truncate<std::conditional_t<kFitsInt32, int32_t, int64_t>>(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
HWY_INLINE void cast_one(const std::byte* source, std::byte* target, int64_t index) {
  From value;  // borrowed elements need not be aligned
  std::memcpy(&value, source + index * sizeof(From), sizeof(From));
  const To result = convert<To>(value);
  std::memcpy(target + index * sizeof(To), &result, sizeof(To));
}

template <class To, class From>
void cast_run(const std::byte* HWY_RESTRICT source, std::byte* HWY_RESTRICT target, int64_t count) {
  int64_t start = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // These have instructions for float16. Elsewhere Highway only approximates them.
  if constexpr ((std::is_same_v<To, Float16> && std::is_same_v<From, float>) ||
                (std::is_same_v<To, float> && std::is_same_v<From, Float16>)) {
    namespace hn = hwy::HWY_NAMESPACE;
    const hn::ScalableTag<float> floats;
    const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
    for (const int64_t lanes = hn::Lanes(floats); start + lanes <= count; start += lanes) {
      if constexpr (std::is_same_v<To, float>) {
        const auto values = hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(source) + start);
        hn::StoreU(hn::PromoteTo(floats, values), floats, reinterpret_cast<float*>(target) + start);
      } else {
        const auto values = hn::LoadU(floats, reinterpret_cast<const float*>(source) + start);
        hn::StoreU(hn::DemoteTo(halves, values), halves, reinterpret_cast<hwy::float16_t*>(target) + start);
      }
    }
  }
#endif
  // At -O2, only a loop of known length is vectorised.
  constexpr int64_t kBlock = 64;
  for (; start + kBlock <= count; start += kBlock) {
    for (int64_t i = 0; i < kBlock; ++i) cast_one<To, From>(source, target, start + i);
  }
  for (; start < count; ++start) cast_one<To, From>(source, target, start);
}

// A 16-bit float's other pairs share its kernels to and from float32.
template <class To, class From>
void cast_through_float(const std::byte* source, std::byte* target, int64_t count) {
  constexpr int64_t kBlock = 1024;
  alignas(64) std::byte floats[kBlock * sizeof(float)];
  for (int64_t start = 0; start < count; start += kBlock) {
    cast_run<float, From>(source + start * sizeof(From), floats, std::min(kBlock, count - start));
    cast_run<To, float>(floats, target + start * sizeof(To), std::min(kBlock, count - start));
  }
}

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
      return visit(Float16());
    case DType::bfloat16:
      return visit(BFloat16());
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

}  // namespace

CastKernel find_kernel(DType source, DType target) {
  CastKernel kernel = nullptr;
  with_type(source, [&]<class From>(From) {
    with_type(target, [&]<class To>(To) {
      constexpr bool kHasFloat = std::is_same_v<From, float> || std::is_same_v<To, float>;
      if constexpr ((kIsShortFloat<From> || kIsShortFloat<To>) && !kHasFloat) {
        kernel = cast_through_float<To, From>;
      } else {
        kernel = cast_run<To, From>;
      }
    });
  });
  return kernel;
}

}  // namespace tdx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tdx {

HWY_EXPORT(find_kernel);

CastKernel cast_kernel(DType source, DType target) { return HWY_DYNAMIC_DISPATCH(find_kernel)(source, target); }

}  // namespace tdx
#endif
