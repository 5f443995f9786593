// The parts of the DLPack 1.3 binary interface that we use. Field order and widths are fixed by the standard.
#pragma once

#include <cstdint>

namespace tdx::dlpack {

struct Version {
  uint32_t major, minor;
};

inline constexpr Version kVersion{1, 3};
inline constexpr uint64_t kReadOnly = 1, kIsCopied = 2;

// A tensor may be on any other device too.
enum class DeviceType : int32_t {
  cpu = 1,
  cuda = 2,
  cuda_host = 3,
  metal = 8,
  rocm = 10,
  rocm_host = 11,
  extension = 12,
  cuda_managed = 13,
  oneapi = 14,
};

enum class TypeCode : uint8_t { integer = 0, unsigned_integer = 1, floating = 2, bfloat = 4, complex = 5, boolean = 6 };

struct DataType {
  TypeCode code;
  uint8_t bits;
  uint16_t lanes;
};

struct View {
  void* data;  // null if there are no elements; on some devices a handle, not an address
  DeviceType device_type;
  int32_t device_index;
  int32_t ndim;
  DataType dtype;
  int64_t* shape;
  int64_t* strides;  // in elements; producers older than 1.2 leave it null for row-major order
  uint64_t byte_offset;
};

// What a capsule named "dltensor" holds.
struct Legacy {
  View view;
  void* context;
  void (*release)(Legacy*);
};

// What a capsule named "dltensor_versioned" holds.
struct Versioned {
  Version version;
  void* context;
  void (*release)(Versioned*);
  uint64_t flags;
  View view;
};

// What a tensor class publishes as __dlpack_c_exchange_api__. Each function returns 0, or sets a Python exception.
struct ExchangeTable {
  Version version;
  const ExchangeTable* older;
  void (*unused_allocate)();
  int (*from_python)(void* object, Versioned** result);
  int (*to_python)(Versioned* tensor, void** result);
};

}  // namespace tdx::dlpack
