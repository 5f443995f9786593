#include "table/column.h"

#include <algorithm>
#include <utility>

#include "support/errors.h"

namespace tdx {
namespace {

Kind parse_kind(std::string_view name) {
  static constexpr std::string_view kNames[] = {"bool", "int", "float", "str", "bytes", "tensor"};
  const auto found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) throw ValueError("there is no type of column '", name, "'");
  return static_cast<Kind>(found - kNames);
}

bool is_scalar(Kind kind) { return kind <= Kind::float_; }

bool suits(Kind kind, const Array& values) {
  switch (kind) {
    case Kind::bool_:
      return values.dtype() == DType::bool_;
    case Kind::int_:
      return values.holds_integers();
    case Kind::float_:
      return values.dtype() == DType::float64;
    default:
      return kind == Kind::tensor || values.dtype() == DType::uint8;
  }
}

bool continues_a_character(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

Column::Column(std::string name, std::string_view kind, ColumnParts parts)
    : name_(std::move(name)), kind_(parse_kind(kind)), parts_(std::move(parts)) {
  check_values();
  int64_t position = 0;
  for (const Array& block : parts_.values) block_starts_.push_back(std::exchange(position, position + block.size()));

  entries_ = is_scalar(kind_) ? position : parts_.starts->size();
  if (kind_ == Kind::tensor && entries_ > 0) {
    ndim_ = parts_.shapes->size() / entries_;
    require(ndim_ * entries_ == parts_.shapes->size() && ndim_ <= kMaxDimensions, "its shapes don't fit its entries");
  }
  if (!is_scalar(kind_)) {
    for (int64_t entry = 0; entry < entries_; ++entry) check_entry(entry);
  }
  for (int64_t row = 0; parts_.index && row < rows(); ++row) {
    require(entry_of(row) >= -1 && entry_of(row) < entries_, "its index is out of range");
  }
}

Value Column::at(int64_t row) const {
  const int64_t entry = entry_of(row);
  const Array& scalars = parts_.values.front();
  if (kind_ == Kind::bool_) return scalars.data<uint8_t>()[entry] != 0;
  if (kind_ == Kind::int_) return scalars.integer(entry);
  if (kind_ == Kind::float_) return scalars.data<double>()[entry];

  const auto [bytes, block] = span_of(entry);
  if (kind_ == Kind::bytes) return Bytes{bytes, block.owner()};
  if (kind_ == Kind::tensor) return Tensor::borrow(bytes.data(), shape_of(entry), block.dtype(), block.owner());

  const std::string_view folder = bytes.starts_with('/') ? std::string_view() : parts_.folder;
  std::string text;
  text.reserve(folder.size() + bytes.size());
  text.append(folder).append(bytes);
  return text;
}

size_t Column::block_at(int64_t position) const {
  return std::ranges::upper_bound(block_starts_, position) - block_starts_.begin() - 1;
}

Column::Span Column::span_of(int64_t entry) const {
  const int64_t start = parts_.starts->integer(entry), count = parts_.ends->integer(entry) - start;
  const size_t number = block_at(start);
  const Array& block = parts_.values[number];
  const int64_t width = kind_ == Kind::tensor ? size_of(block.dtype()) : 1;
  return {block.bytes().substr((start - block_starts_[number]) * width, count * width), block};
}

Dims Column::shape_of(int64_t entry) const {
  Dims shape(ndim_);
  for (int64_t dim = 0; dim < ndim_; ++dim) shape[dim] = parts_.shapes->integer(entry * ndim_ + dim);
  return shape;
}

void Column::require(bool condition, std::string_view fault) const {
  if (!condition) throw ValueError("the column '", name_, "' is damaged: ", fault);
}

void Column::check_values() const {
  const auto& [values, starts, ends, shapes, index, folder] = parts_;
  require(is_scalar(kind_) ? values.size() == 1 : !values.empty(), "it has the wrong number of blocks");
  for (const Array& block : values) {
    require(suits(kind_, block) && block.dtype() == values.front().dtype(), "its values have the wrong dtype");
  }
  require(is_scalar(kind_) || (starts && ends && starts->size() == ends->size()), "its offsets are missing");
  require(kind_ != Kind::tensor || shapes, "its shapes are missing");
  for (const auto* positions : {&starts, &ends, &shapes, &index}) {
    require(!*positions || (*positions)->holds_integers(), "its offsets, shapes and index must be int32 or int64");
  }
}

void Column::check_entry(int64_t entry) const {
  const int64_t start = parts_.starts->integer(entry), end = parts_.ends->integer(entry);
  require(0 <= start && start <= end, "its offsets are out of order");
  const size_t number = block_at(start);
  const Array& block = parts_.values[number];
  require(end - block_starts_[number] <= block.size(), "its offsets are out of range");

  if (kind_ == Kind::str) {
    for (const int64_t edge : {start - block_starts_[number], end - block_starts_[number]}) {
      require(edge == block.size() || !continues_a_character(block.bytes()[edge]), "an offset splits a character");
    }
  } else if (kind_ == Kind::tensor) {
    // A size of zero hides the others from the product, but strides are still made from them.
    int64_t nonzero = 1;
    bool is_empty = false;
    for (const int64_t size : shape_of(entry)) {
      require(size >= 0 && !__builtin_mul_overflow(nonzero, std::max<int64_t>(size, 1), &nonzero),
              "a shape is out of range");
      is_empty |= size == 0;
    }
    require((is_empty ? 0 : nonzero) == end - start, "a shape doesn't fit its offsets");
  }
}

}  // namespace tdx
