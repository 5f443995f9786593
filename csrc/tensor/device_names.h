// Devices as text, in torch's spelling.
#pragma once

#include <optional>
#include <string>

#include "tensor/dtype.h"

namespace tdx {

// The index of a device that was named without one: whichever is current when it is used.
inline constexpr int32_t kCurrentDevice = -1;

// From "cpu", "cuda", "cuda:1" and the like. The index may also come apart from the name.
Device device_named(std::string_view name, std::optional<int32_t> index = std::nullopt);

// A type that torch has no name for is "dlpack" and its number in that standard.
std::string type_name_of(Device device);
std::string name_of(Device device);

}  // namespace tdx
