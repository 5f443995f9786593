#include "table/table.h"

#include <ranges>

#include "support/errors.h"

namespace tdx {
namespace {

// Transforms add fields, and an item that has room for them isn't moved.
constexpr size_t kSpareFields = 4;

class Table final : public Dataset {
 public:
  Table(Column keys, std::vector<Column> columns, Call call)
      : keys_(std::move(keys)), columns_(std::move(columns)), call_(std::move(call)) {
    if (keys_.kind() != Kind::str) throw ValueError("the keys must be text");
    for (int64_t row = 0; row < size(); ++row) {
      if (!keys_.has(row)) throw ValueError("row ", row, " has no key");
      if (row > 0 && keys_.text(row - 1) >= keys_.text(row)) throw ValueError("the keys are not sorted and unique");
    }
    for (const Column& column : columns_) {
      if (column.rows() != size()) {
        throw ValueError("the column '", column.name(), "' has ", column.rows(), " rows for ", size(), " keys");
      }
    }
  }

  int64_t size() const override { return keys_.rows(); }
  std::string key(int64_t index) const override { return std::string(keys_.text(index)); }
  Call call() const override { return call_; }

  Item get(int64_t index) const override {
    std::vector<Field> room;
    room.reserve(columns_.size() + kSpareFields);
    Item item(std::move(room));
    for (const Column& column : columns_) {
      if (column.has(index)) item.set(column.name(), column.at(index));
    }
    return item;
  }

  std::optional<Value> stored_field(int64_t index, std::string_view name) const override {
    for (const Column& column : std::views::reverse(columns_)) {
      if (column.name() == name && column.has(index)) return column.at(index);
    }
    return std::nullopt;
  }

 private:
  Column keys_;
  std::vector<Column> columns_;
  Call call_;
};

}  // namespace

DatasetPtr make_table(Column keys, std::vector<Column> columns, Call call) {
  return std::make_shared<Table>(std::move(keys), std::move(columns), std::move(call));
}

}  // namespace tdx
