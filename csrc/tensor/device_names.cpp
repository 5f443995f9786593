#include "tensor/device_names.h"

#include <charconv>

#include "support/errors.h"

namespace tdx {
namespace {

using Type = dlpack::DeviceType;

constexpr std::pair<std::string_view, Type> kNames[] = {
    {"cpu", Type::cpu},  {"cuda", Type::cuda},  {"mps", Type::metal},
    {"hip", Type::rocm}, {"xpu", Type::oneapi}, {"privateuseone", Type::extension},
};
constexpr std::string_view kUnnamed = "dlpack";

std::optional<int32_t> whole_number(std::string_view text) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

Type type_named(std::string_view name) {
  for (const auto& [known, type] : kNames) {
    if (known == name) return type;
  }
  if (const auto number = name.starts_with(kUnnamed) ? whole_number(name.substr(kUnnamed.size())) : std::nullopt) {
    return static_cast<Type>(*number);
  }
  throw ValueError("unknown device type '", name, "'; expected cpu, cuda, hip, mps, xpu or privateuseone");
}

}  // namespace

Device device_named(std::string_view name, std::optional<int32_t> index) {
  const size_t colon = name.find(':');
  const Type type = type_named(name.substr(0, colon));
  if (colon != name.npos) {
    if (index) throw ValueError("the device '", name, "' already has an index");
    index = whole_number(name.substr(colon + 1));
    if (!index) throw ValueError("the device '", name, "' needs a whole number after its colon");
  }
  if (index && *index < 0) throw ValueError("a device's index must not be negative, and ", *index, " is");
  return type == Type::cpu ? Device() : Device{type, index.value_or(kCurrentDevice)};
}

std::string type_name_of(Device device) {
  for (const auto& [name, type] : kNames) {
    if (type == device.type) return std::string(name);
  }
  return concat(kUnnamed, static_cast<int32_t>(device.type));
}

std::string name_of(Device device) {
  const bool has_index = !device.is_cpu() && device.index != kCurrentDevice;
  return has_index ? concat(type_name_of(device), ":", device.index) : type_name_of(device);
}

}  // namespace tdx
