#include "features/npy.h"

#include <algorithm>
#include <charconv>

#include "item/source.h"

namespace tdx::features {
namespace {

constexpr int64_t kLongestHeader = 64 << 10;

// The header is the text of a Python dict. Returns it from the start of the value of `key`.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t start = header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
  if (start == header.npos) throw ValueError("the .npy header has no '", key, "'");
  return header.substr(start);
}

// `code` starts with a byte order, a kind and a size, as in "<f4".
DType dtype_of(std::string_view code) {
  constexpr std::pair<std::string_view, DType> kCodes[] = {
      {"b1", DType::bool_},     {"u1", DType::uint8},      {"u2", DType::uint16},  {"u4", DType::uint32},
      {"u8", DType::uint64},    {"i1", DType::int8},       {"i2", DType::int16},   {"i4", DType::int32},
      {"i8", DType::int64},     {"f2", DType::float16},    {"f4", DType::float32}, {"f8", DType::float64},
      {"c8", DType::complex64}, {"c16", DType::complex128}};
  const std::string_view kind = code.substr(1, code.find_first_of("'\"", 1) - 1);
  for (const auto& [name, dtype] : kCodes) {
    if (kind == name && std::string_view("<>|=").find(code[0]) != code.npos) return dtype;
  }
  throw ValueError("only arrays of plain numbers and bools are supported, not objects, text or records");
}

Dims shape_of(std::string_view text) {
  const size_t end = text.find(')');
  if (text[0] != '(' || end == text.npos) throw ValueError("the .npy header has a malformed shape");
  Dims shape;
  // Python 2 wrote an L after long numbers.
  for (size_t at = 1; (at = text.find_first_not_of(", L", at)) < end;) {
    const auto [next, error] = std::from_chars(text.data() + at, text.data() + end, shape.emplace_back());
    if (error != std::errc()) throw ValueError("the .npy header has a malformed shape");
    at = next - text.data();
  }
  return shape;
}

Tensor with_swapped_bytes(const Tensor& tensor) {
  const Tensor swapped = tensor.clone();
  const bool is_complex = tensor.dtype() == DType::complex64 || tensor.dtype() == DType::complex128;
  const int64_t width = size_of(tensor.dtype()) / (is_complex ? 2 : 1);
  for (std::byte *at = swapped.data(), *end = at + swapped.nbytes(); at < end; at += width)
    std::reverse(at, at + width);
  return swapped;
}

Tensor load_npy(const Source& source) {
  const std::string magic = source.text(0, 7);
  if (magic.starts_with("PK")) throw ValueError("it is a zip archive, such as .npz or .pt, not a .npy file");
  if (!magic.starts_with("\x93NUMPY")) throw ValueError(magic.empty() ? "the file is empty" : "it is not a .npy file");
  const uint64_t version = source.number(6, 1);
  if (version < 1 || version > 3) throw ValueError("version ", version, " of the .npy format is not supported");
  const int width = version == 1 ? 2 : 4;
  const auto size = static_cast<int64_t>(source.number(8, width));
  if (size > kLongestHeader) throw ValueError("its header has ", size, " bytes, and the limit is ", kLongestHeader);
  source.require(8 + width, size);
  const std::string header = source.text(8 + width, size);

  const std::string_view code = value_of(header, "descr"), order = value_of(header, "fortran_order");
  const DType dtype = dtype_of(code);
  Dims shape = shape_of(value_of(header, "shape"));
  const bool is_column_major = order.starts_with("True");
  if (!is_column_major && !order.starts_with("False")) throw ValueError("the .npy header has a malformed order");
  Tensor tensor = source.tensor(8 + width + size, is_column_major ? Dims(shape.rbegin(), shape.rend()) : shape, dtype);
  if (code[0] == '>') tensor = with_swapped_bytes(tensor);
  if (!is_column_major) return tensor;
  return tensor.as_strided(std::move(shape), Dims(tensor.strides().rbegin(), tensor.strides().rend()));
}

}  // namespace

TransformPtr read_npy(Call call, std::string path_key, std::string tensor_key) {
  return make_transform(std::move(call), [=](Item& item) {
    const Source source = Source::of(item, path_key);
    item.set(tensor_key, naming_errors(source, [&] { return load_npy(source); }));
    release_bytes(item, path_key);
  });
}

}  // namespace tdx::features
