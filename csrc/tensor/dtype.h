// Element types and devices.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string_view>

#include "tensor/dlpack.h"

namespace tdx {

enum class DType : uint8_t {
  bool_,
  uint8,
  int8,
  int16,
  int32,
  int64,
  float16,
  bfloat16,
  float32,
  float64,
  uint16,
  uint32,
  uint64,
  complex64,
  complex128,
};

// torch's name for it, without the prefix.
std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
int64_t size_of(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

dlpack::DataType to_dlpack(DType dtype);
std::optional<DType> from_dlpack(dlpack::DataType type);

struct Device {
  dlpack::DeviceType type = dlpack::DeviceType::cpu;
  int32_t index = 0;

  bool is_cpu() const { return type == dlpack::DeviceType::cpu; }
  bool operator==(const Device&) const = default;
};

}  // namespace tdx
