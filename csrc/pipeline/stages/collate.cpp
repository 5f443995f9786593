#include "pipeline/stages/collate.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "item/failure.h"
#include "support/errors.h"
#include "tensor/cast.h"
#include "tensor/copy.h"

namespace tdx {
namespace {

// One field of all items.
class FieldValues {
 public:
  FieldValues(std::string name, std::vector<Item>& items) : name_(std::move(name)), items_(items) {
    for (Item& item : items) values_.push_back(item.find(name_));
  }

  const std::string& name() const { return name_; }
  int64_t size() const { return std::ssize(values_); }
  Value& operator[](int64_t row) const { return *values_[row]; }

  template <class... Types>
  int64_t count() const {
    return std::ranges::count_if(values_,
                                 [](const Value* value) { return (std::holds_alternative<Types>(*value) || ...); });
  }

  // Raises, naming the two items, unless `check` accepts each row beside the first.
  void require_alike(const auto& check) const {
    for (int64_t row = 1; row < size(); ++row) {
      try {
        check((*this)[0], (*this)[row]);
      } catch (const std::exception& error) {
        throw ValueError("in the field '", name_, "' of ", pair_name(items_, row), ", ", error.what());
      }
    }
  }

  static std::string pair_name(const std::vector<Item>& items, int64_t row) {
    if (items[row].key().empty()) return concat("items 0 and ", row);
    return concat("the keys '", items[0].key(), "' and '", items[row].key(), "'");
  }

 private:
  std::string name_;
  std::vector<Item>& items_;
  std::vector<Value*> values_;
};

void require_same_fields(const std::vector<Item>& items) {
  for (int64_t row = 1; row < std::ssize(items); ++row) {
    const auto in_first = [&](const Field& field) { return items[0].find(field.name) != nullptr; };
    if (items[row].size() == items[0].size() && std::ranges::all_of(items[row], in_first)) continue;
    std::string unshared;
    for (const auto& [one, other] : {std::pair(&items[0], &items[row]), std::pair(&items[row], &items[0])}) {
      for (const Field& field : *one) {
        if (other->find(field.name)) continue;
        if (!unshared.empty()) unshared += ", ";
        unshared += concat("'", field.name, "'");
      }
    }
    throw ValueError("the fields of ", FieldValues::pair_name(items, row), " differ: only one has ", unshared,
                     "; functional.select() keeps the same fields of each");
  }
}

double as_double(const Value& value) {
  const auto* whole = std::get_if<int64_t>(&value);
  return whole ? static_cast<double>(*whole) : std::get<double>(value);
}

template <class Element>
Tensor stack_scalars(const FieldValues& column, DType dtype, Element (*read)(const Value&)) {
  Tensor stacked = Tensor::empty({column.size()}, dtype);
  Element* target = stacked.data<Element>();
  for (int64_t row = 0; row < column.size(); ++row) target[row] = read(column[row]);
  return stacked;
}

template <class Element>
Element exactly(const Value& value) {
  return std::get<Element>(value);
}

void stack_tensors(const FieldValues& column, const Padding& padding, Collated& result) {
  const auto tensor_at = [&](int64_t row) -> const LazyTensor& { return std::get<LazyTensor>(column[row]); };
  const DType dtype = tensor_at(0).dtype();
  const bool has_time = !tensor_at(0).shape().empty();
  column.require_alike([&](const Value& first, const Value& other) {
    const auto &a = std::get<LazyTensor>(first), &b = std::get<LazyTensor>(other);
    if (has_time) return require_joinable(a, b, 0);
    if (a.dtype() != b.dtype() || !b.shape().empty())
      throw ValueError(describe(first), " and ", describe(other), " differ");
  });

  Dims shape = tensor_at(0).shape();
  const Tensor lengths = Tensor::empty({column.size()}, DType::int64);
  const std::span<int64_t> length(lengths.data<int64_t>(), column.size());
  if (has_time) {
    int64_t longest = 0;
    for (int64_t row = 0; row < column.size(); ++row) {
      length[row] = tensor_at(row).own_rows();
      longest = std::max(longest, tensor_at(row).size(0));
    }
    const auto chosen = padding.multiples.find(column.name());
    const int64_t multiple = chosen == padding.multiples.end() ? padding.multiple : chosen->second;
    shape[0] = checked_sum(longest, multiple - 1) / multiple * multiple;
  }
  shape.insert(shape.begin(), column.size());
  Tensor stacked = Tensor::empty(std::move(shape), dtype);

  const auto value = padding.values.find(column.name());
  const std::optional<Tensor> filler =
      value == padding.values.end() ? std::nullopt : std::optional(scalar_tensor(value->second, dtype));
  const Stores stores = stores_for(stacked.nbytes());
  const int64_t row_bytes = stacked.nbytes() / column.size();
  for (int64_t row = 0; row < column.size(); ++row) {
    const LazyTensor& tensor = tensor_at(row);
    const int64_t used = count_elements(tensor.shape()) * size_of(dtype);
    std::byte* target = stacked.data() + row * row_bytes;
    tensor.write_to(target, stores);
    if (filler) {
      fill_bytes(target + used, row_bytes - used, *filler);
    } else {
      zero_bytes(target + used, row_bytes - used, stores);
    }
    result.padding_bytes += row_bytes - used;
  }
  result.tensor_bytes += stacked.nbytes();
  result.item.set(column.name(), std::move(stacked));
  if (has_time) result.item.set(column.name() + "_lens", lengths);
}

void add_field(const FieldValues& column, const Padding& padding, const Agreement& agreement, Collated& result) {
  const int64_t size = column.size();
  if (column.count<LazyTensor>() == size) return stack_tensors(column, padding, result);
  if (agreement.fields.contains(column.name()) && column.count<int64_t, double>() == size) {
    column.require_alike(
        [&](const Value& first, const Value& other) { agreement.require_equal(as_double(first), as_double(other)); });
  }
  Value stacked;
  if (column.count<bool>() == size) {
    stacked = stack_scalars(column, DType::bool_, exactly<bool>);
  } else if (column.count<int64_t>() == size) {
    stacked = stack_scalars(column, DType::int64, exactly<int64_t>);
  } else if (column.count<int64_t, double>() == size) {
    stacked = stack_scalars(column, DType::float64, as_double);
  } else if (column.count<bool, int64_t, double, LazyTensor>() == 0) {
    std::vector<Value> values;
    values.reserve(size);
    // Later messages name the keys, so those stay.
    for (int64_t row = 0; row < size; ++row)
      values.push_back(column.name() == "key" ? column[row] : std::move(column[row]));
    stacked = list_of(std::move(values));
  } else {
    column.require_alike([](const Value& first, const Value& other) {
      if (first.index() != other.index())
        throw TypeError("types differ: ", type_name(first), " and ", type_name(other));
    });
  }
  result.item.set(column.name(), std::move(stacked));
}

}  // namespace

Collated collate(std::vector<Item>& items, const Padding& padding, const Agreement& agreement) {
  require_same_fields(items);
  const Item& first = items.front();
  for (const auto& [name, value] : padding.values) first.require_tensor(name);
  for (const auto& [name, multiple] : padding.multiples) first.require_tensor(name);
  Collated result;
  for (const auto& [name, value] : first) {
    const auto* tensor = std::get_if<LazyTensor>(&value);
    if (tensor && !tensor->shape().empty() && first.find(name + "_lens")) {
      throw ValueError("the field '", name, "_lens' would be overwritten by the lengths of '", name, "'; rename it");
    }
    add_field(FieldValues(name, items), padding, agreement, result);
  }
  return result;
}

}  // namespace tdx
