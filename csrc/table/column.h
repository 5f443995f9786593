// One field of a table, for all rows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "item/item.h"
#include "table/array.h"

namespace tdx {

enum class Kind { bool_, int_, float_, str, bytes, tensor };

// A column is a list of entries of one kind. A bool, int or float is one element of the values, and any other entry
// is a span of them.
struct ColumnParts {
  // End to end. Several blocks let a column lie in place in several files; no entry crosses from one to the next.
  std::vector<Array> values;
  std::optional<Array> starts, ends;
  // For tensors: the entries' shapes, end to end.
  std::optional<Array> shapes;
  // Each row's entry, or -1 where the row lacks the field. Without it, rows are entries.
  std::optional<Array> index;
  // For paths, so that what they share is stored once. `folder` goes before those that aren't absolute.
  std::string folder;
};

class Column {
 public:
  // Checks every position and shape, so that reading needs no checks. It reads no bytes or tensors.
  Column(std::string name, std::string_view kind, ColumnParts parts);

  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  int64_t rows() const { return parts_.index ? parts_.index->size() : entries_; }
  bool has(int64_t row) const { return entry_of(row) >= 0; }

  // The row must have the field. Bytes and tensors are views of the values.
  Value at(int64_t row) const;
  // The stored bytes of a str, without the folder.
  std::string_view text(int64_t row) const { return span_of(entry_of(row)).bytes; }

 private:
  struct Span {
    std::string_view bytes;
    const Array& block;
  };

  int64_t entry_of(int64_t row) const { return parts_.index ? parts_.index->integer(row) : row; }
  size_t block_at(int64_t position) const;
  Span span_of(int64_t entry) const;
  Dims shape_of(int64_t entry) const;

  void require(bool condition, std::string_view fault) const;
  void check_values() const;
  void check_entry(int64_t entry) const;

  std::string name_;
  Kind kind_;
  ColumnParts parts_;
  std::vector<int64_t> block_starts_;
  int64_t entries_ = 0, ndim_ = 0;
};

}  // namespace tdx
