#include "tensor/printing.h"

#include <charconv>
#include <cmath>
#include <complex>

#include "support/errors.h"
#include "tensor/cast.h"
#include "tensor/device_names.h"

namespace tdx {
namespace {

template <class Number>
void append(std::string& text, Number number) {
  char digits[32];
  text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
}

template <class Part>
void append(std::string& text, std::complex<Part> number) {
  append(text, number.real());
  if (!std::signbit(number.imag())) text += '+';
  append(text, number.imag());
  text += 'j';
}

template <class Number>
std::string format_as(const Tensor& tensor, DType dtype) {
  const Tensor numbers = Tensor::empty(tensor.shape(), dtype);
  cast_elements(tensor, numbers);
  const int64_t count = tensor.numel(), width = tensor.ndim() == 0 ? 1 : tensor.size(-1);
  std::string text;
  for (int64_t i = 0; i < count; ++i) {
    append(text, numbers.data<Number>()[i]);
    text += (i + 1) % width == 0 ? '\n' : ' ';
  }
  return text;
}

}  // namespace

std::string format_layout(const Tensor& tensor) {
  return concat("Tensor(shape=", to_string(tensor.shape()), ", strides=", to_string(tensor.strides()),
                ", dtype=", tensor.dtype(), ", device=", name_of(tensor.device()), ")");
}

std::string format_elements(const Tensor& tensor) {
  switch (tensor.dtype()) {
    case DType::float16:
    case DType::bfloat16:
    case DType::float32:
      return format_as<float>(tensor, DType::float32);
    case DType::float64:
      return format_as<double>(tensor, DType::float64);
    case DType::complex64:
      return format_as<std::complex<float>>(tensor, DType::complex64);
    case DType::complex128:
      return format_as<std::complex<double>>(tensor, DType::complex128);
    case DType::uint64:
      return format_as<uint64_t>(tensor, DType::uint64);
    default:
      return format_as<int64_t>(tensor, DType::int64);
  }
}

}  // namespace tdx
