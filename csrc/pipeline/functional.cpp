#include "pipeline/functional.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "audio/source.h"
#include "support/errors.h"
#include "text/unicode.h"

namespace tdx::functional {
namespace {

void roll_field(Item& item, const std::string& key, int64_t dim, int64_t shift) {
  const LazyTensor& tensor = item.lazy_tensor(key);
  const int64_t length = tensor.size(dim);
  if (length > 0) item.set(key, wrapped_window(tensor, dim, (length - shift % length) % length, length));
}

Call frame_call(std::string name, const std::string& key, const std::string& frame_key, int64_t dim,
                int64_t frame_size) {
  require_positive("frame_size", frame_size);
  return Call(std::move(name))
      .with("key", key)
      .with("frame_key", frame_key)
      .with("dim", dim)
      .with("frame_size", frame_size);
}

int64_t total_length(const Item& item) {
  return checked_sum(item.integer("n_phone"), checked_product(2, item.integer("n_frame")));
}

// As Python reads a text file in the encoding "utf-8-sig".
std::string plain_text(std::string_view bytes) {
  text::decode_utf8(bytes);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size());
  for (size_t end; (end = bytes.find('\r')) != bytes.npos;
       bytes.remove_prefix(end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1))) {
    text.append(bytes.substr(0, end)).push_back('\n');
  }
  return std::move(text.append(bytes));
}

}  // namespace

TransformPtr roll(std::string key, int64_t dim, int64_t shift) {
  return make_transform(Call("functional.roll").with("key", key).with("dim", dim).with("shift", shift),
                        [=](Item& item) { roll_field(item, key, dim, shift); });
}

TransformPtr random_roll(std::string key, int64_t dim, int64_t shift_min, int64_t shift_max) {
  if (shift_min > shift_max)
    throw ValueError("shift_min (", shift_min, ") must not exceed shift_max (", shift_max, ")");
  return make_transform(
      Call("functional.random_roll")
          .with("key", key)
          .with("dim", dim)
          .with("shift_min", shift_min)
          .with("shift_max", shift_max),
      [=](Item& item, Random& random) { roll_field(item, key, dim, random.between(shift_min, shift_max)); });
}

TransformPtr right_pad_sequence_frame(std::string key, std::string frame_key, int64_t dim, int64_t frame_size) {
  return make_transform(
      frame_call("functional.right_pad_sequence_frame", key, frame_key, dim, frame_size), [=](Item& item) {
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

TransformPtr right_truncate_sequence_frame(std::string key, std::string frame_key, int64_t dim, int64_t frame_size) {
  return make_transform(frame_call("functional.right_truncate_sequence_frame", key, frame_key, dim, frame_size),
                        [=](Item& item) {
                          const LazyTensor& tensor = item.lazy_tensor(key);
                          const int64_t frames = tensor.size(dim) / frame_size;
                          item.set(key, tensor.narrow(dim, 0, frames * frame_size));
                          item.set(frame_key, frames);
                        });
}

TransformPtr add_int64(std::string key_a, std::string key_b, std::string key_c, int64_t bias) {
  return make_transform(
      Call("functional.add_int64").with("key_a", key_a).with("key_b", key_b).with("key_c", key_c).with("bias", bias),
      [=](Item& item) { item.set(key_c, checked_sum(checked_sum(item.integer(key_a), item.integer(key_b)), bias)); });
}

TransformPtr add_total_length() {
  return make_transform(Call("functional.add_total_length"),
                        [](Item& item) { item.set("n_total", total_length(item)); });
}

TransformPtr add_total_length_with_ref() {
  return make_transform(Call("functional.add_total_length_with_ref"), [](Item& item) {
    item.set("n_total", checked_sum(total_length(item), item.integer("n_frame_ref")));
  });
}

TransformPtr read_file(std::string path_key, std::string text_key) {
  return make_transform(
      Call("functional.read_file").with("path_key", path_key).with("text_key", text_key), [=](Item& item) {
        const Source file = Source::of(item, path_key);
        item.set(text_key, naming_errors(file, [&] { return plain_text(file.text(0, file.size())); }));
      });
}

TransformPtr select(std::vector<std::string> keys) {
  return make_transform(Call("functional.select").with("keys", keys), [=](Item& item) {
    Item selected;
    for (const std::string& key : keys) selected.set(key, item.at(key));
    item = std::move(selected);
  });
}

TransformPtr rename(std::map<std::string, std::string> names) {
  std::set<std::string> targets;
  for (const auto& [from, to] : names) {
    if (!targets.insert(to).second) throw ValueError("two fields would be renamed to '", to, "'");
  }
  return make_transform(Call("functional.rename").with("names", names), [=](Item& item) {
    for (const auto& [from, to] : names) {
      item.at(from);
      if (item.find(to) && !names.contains(to))
        throw ValueError("renaming '", from, "' would overwrite the field '", to, "'");
    }
    for (Field& field : item) {
      if (const auto found = names.find(field.name); found != names.end()) field.name = found->second;
    }
  });
}

ItemPredicatePtr in_range(std::string key, std::optional<double> low, std::optional<double> high) {
  const double least = low.value_or(-INFINITY), most = high.value_or(INFINITY);
  if (!(least <= most)) throw ValueError("the range from ", least, " to ", most, " is empty");
  return std::make_shared<ItemPredicate>(
      Call("functional.in_range").with("key", key).with("low", low, {}).with("high", high, {}), [=](const Item& item) {
        const double value = item.length(key);
        return least <= value && value <= most;
      });
}

}  // namespace tdx::functional
