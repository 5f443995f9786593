#include "item/functional.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "support/errors.h"

namespace tdx::functional {
namespace {

void roll_field(Item& item, const std::string& key, int64_t dim, int64_t shift) {
  const LazyTensor& tensor = item.lazy_tensor(key);
  const int64_t length = tensor.size(dim);
  if (length > 0) item.set(key, wrapped_window(tensor, dim, (length - shift % length) % length, length));
}

int64_t total_length(const Item& item) {
  return checked_sum(item.integer("n_phone"), checked_product(2, item.integer("n_frame")));
}

}  // namespace

TransformPtr roll(Call call, std::string key, int64_t dim, int64_t shift) {
  return make_transform(std::move(call), [=](Item& item) { roll_field(item, key, dim, shift); });
}

TransformPtr random_roll(Call call, std::string key, int64_t dim, int64_t shift_min, int64_t shift_max) {
  if (shift_min > shift_max)
    throw ValueError("shift_min (", shift_min, ") must not exceed shift_max (", shift_max, ")");
  return make_transform(std::move(call), [=](Item& item, Random& random) {
    roll_field(item, key, dim, random.between(shift_min, shift_max));
  });
}

TransformPtr right_pad_sequence_frame(Call call, std::string key, std::string frame_key, int64_t dim,
                                      int64_t frame_size) {
  require_positive("frame_size", frame_size);
  return make_transform(std::move(call), [=](Item& item) {
    const LazyTensor& tensor = item.lazy_tensor(key);
    const int64_t frames = checked_sum(tensor.size(dim), frame_size - 1) / frame_size;
    Dims shape = tensor.shape();
    shape[wrap_dim(dim, std::ssize(shape))] = frames * frame_size - tensor.size(dim);
    const Tensor zeros = Tensor::zeros(std::move(shape), tensor.stored().dtype());
    if (zeros.size(dim) > 0)
      item.set(key, concatenate({tensor, tensor.is_pcm16() ? LazyTensor::from_pcm16(zeros) : zeros}, dim));
    item.set(frame_key, frames);
  });
}

TransformPtr right_truncate_sequence_frame(Call call, std::string key, std::string frame_key, int64_t dim,
                                           int64_t frame_size) {
  require_positive("frame_size", frame_size);
  return make_transform(std::move(call), [=](Item& item) {
    const LazyTensor& tensor = item.lazy_tensor(key);
    const int64_t frames = tensor.size(dim) / frame_size;
    item.set(key, tensor.narrow(dim, 0, frames * frame_size));
    item.set(frame_key, frames);
  });
}

TransformPtr add_int64(Call call, std::string key_a, std::string key_b, std::string key_c, int64_t bias) {
  return make_transform(std::move(call), [=](Item& item) {
    item.set(key_c, checked_sum(checked_sum(item.integer(key_a), item.integer(key_b)), bias));
  });
}

TransformPtr add_total_length(Call call) {
  return make_transform(std::move(call), [](Item& item) { item.set("n_total", total_length(item)); });
}

TransformPtr add_total_length_with_ref(Call call) {
  return make_transform(std::move(call), [](Item& item) {
    item.set("n_total", checked_sum(total_length(item), item.integer("n_frame_ref")));
  });
}

TransformPtr select(Call call, std::vector<std::string> keys, std::vector<std::vector<std::string>> companions) {
  return make_transform(std::move(call), [=](Item& item) {
    Item selected;
    for (const std::string& key : keys) selected.set(key, item.at(key));
    for (const std::vector<std::string>& group : companions) {
      if (!item.find(group.front())) continue;
      for (const std::string& key : group) {
        if (const Value* value = item.find(key)) selected.set(key, *value);
      }
    }
    item = std::move(selected);
  });
}

TransformPtr rename(Call call, std::map<std::string, std::string> names) {
  std::set<std::string> targets;
  for (const auto& [from, to] : names) {
    if (!targets.insert(to).second) throw ValueError("two fields would be renamed to '", to, "'");
  }
  return make_transform(std::move(call), [=](Item& item) {
    for (const auto& [from, to] : names) {
      item.require_field(from);
      if (item.find(to) && !names.contains(to))
        throw ValueError("renaming '", from, "' would overwrite the field '", to, "'");
    }
    for (Field& field : item) {
      if (const auto found = names.find(field.name); found != names.end()) field.name = found->second;
    }
  });
}

ItemPredicatePtr in_range(Call call, std::string key, std::optional<double> low, std::optional<double> high) {
  const double least = low.value_or(-INFINITY), most = high.value_or(INFINITY);
  if (!(least <= most)) throw ValueError("the range from ", least, " to ", most, " is empty");
  return std::make_shared<ItemPredicate>(
      std::move(call),
      [=](const Item& item) {
        const double value = item.length(key);
        return least <= value && value <= most;
      },
      FunctionTraits{.only_input = key});
}

}  // namespace tdx::functional
