// torch's tensor, behind a header that compiles in a moment.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace at {
class Tensor;
}

namespace tdx::jit {

enum class DataType { kBool, kUInt8, kInt8, kInt16, kInt32, kInt64, kFloat16, kBFloat16, kFloat32, kFloat64 };

class Tensor {
 public:
  explicit Tensor(std::shared_ptr<const at::Tensor> tensor) : tensor_(std::move(tensor)) {}
  const at::Tensor& get() const { return *tensor_; }

  // The rest serves callers that have no torch of their own, so only the C library links it.
  static Tensor borrow(void* data, DataType dtype, const std::vector<std::int64_t>& shape);
  // The same values, in row-major order in the host's memory.
  Tensor readable() const;
  void* data() const;
  DataType dtype() const;
  std::vector<std::int64_t> shape() const;
  std::string text() const;

 private:
  std::shared_ptr<const at::Tensor> tensor_;
};

}  // namespace tdx::jit
