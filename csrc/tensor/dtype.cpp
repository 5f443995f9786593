#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <ostream>

namespace tdx {
namespace {

using Code = dlpack::TypeCode;

struct Facts {
  std::string_view name;
  Code code;
  uint8_t bits;
};

// In DType's order.
constexpr auto kFacts = std::to_array<Facts>({
    {"bool", Code::boolean, 8},
    {"uint8", Code::unsigned_integer, 8},
    {"int8", Code::integer, 8},
    {"int16", Code::integer, 16},
    {"int32", Code::integer, 32},
    {"int64", Code::integer, 64},
    {"float16", Code::floating, 16},
    {"bfloat16", Code::bfloat, 16},
    {"float32", Code::floating, 32},
    {"float64", Code::floating, 64},
    {"uint16", Code::unsigned_integer, 16},
    {"uint32", Code::unsigned_integer, 32},
    {"uint64", Code::unsigned_integer, 64},
    {"complex64", Code::complex, 64},
    {"complex128", Code::complex, 128},
});

const Facts& facts_of(DType dtype) { return kFacts.at(static_cast<size_t>(dtype)); }

std::optional<DType> find_dtype(auto matches) {
  const auto found = std::ranges::find_if(kFacts, matches);
  if (found == kFacts.end()) return std::nullopt;
  return static_cast<DType>(found - kFacts.begin());
}

}  // namespace

std::string_view name_of(DType dtype) { return facts_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  return find_dtype([&](const Facts& facts) { return facts.name == name; });
}

int64_t size_of(DType dtype) { return facts_of(dtype).bits / 8; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

dlpack::DataType to_dlpack(DType dtype) { return {facts_of(dtype).code, facts_of(dtype).bits, 1}; }

std::optional<DType> from_dlpack(dlpack::DataType type) {
  return find_dtype(
      [&](const Facts& facts) { return facts.code == type.code && facts.bits == type.bits && type.lanes == 1; });
}

}  // namespace tdx
