#include "jit/tensor.h"

#include <ATen/core/Formatting.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <array>

#include "jit/libtorch.h"

namespace tdx::jit {
namespace {

// In the order of DataType.
constexpr std::array kScalarTypes = {at::kBool, at::kByte, at::kChar,     at::kShort, at::kInt,
                                     at::kLong, at::kHalf, at::kBFloat16, at::kFloat, at::kDouble};

}  // namespace

Tensor Tensor::borrow(void* data, DataType dtype, const std::vector<std::int64_t>& shape) {
  if (!data && std::ranges::count(shape, 0) == 0) throw std::invalid_argument("a tensor's data is NULL");
  const auto options = at::TensorOptions(kScalarTypes.at(static_cast<std::size_t>(dtype))).device(at::kCPU);
  return without_backtrace([&] { return hold(at::from_blob(data, shape, options)); });
}

Tensor Tensor::readable() const {
  return without_backtrace([&] { return hold(get().to_dense().cpu().resolve_neg().contiguous()); });
}

void* Tensor::data() const {
  return without_backtrace([&] { return get().data_ptr(); });
}

DataType Tensor::dtype() const {
  const auto found = std::ranges::find(kScalarTypes, get().scalar_type());
  if (found == kScalarTypes.end()) throw std::runtime_error(c10::str("no DataType stands for ", get().scalar_type()));
  return static_cast<DataType>(found - kScalarTypes.begin());
}

std::vector<std::int64_t> Tensor::shape() const {
  return without_backtrace([&] { return get().sizes().vec(); });
}

std::string Tensor::text() const {
  return without_backtrace([&] { return c10::str(get()); });
}

}  // namespace tdx::jit
