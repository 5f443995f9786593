// change_speed
#include <algorithm>
#include <set>

#include "audio/clip_fields.h"
#include "audio/pairs.h"
#include "audio/resample.h"
#include "audio/samples.h"
#include "audio/transforms.h"

namespace tdx::audio {
namespace {

void shorten(Item& item, const std::string& duration_key, double factor) {
  if (const auto duration = optional_number(item, duration_key)) item.set(duration_key, *duration / factor);
}

// Reading leaves a tensor, and its rate as a float.
bool has_been_read(const Item& item, const ClipFields& fields) {
  const auto is_tensor = [](const Field& field) { return std::holds_alternative<LazyTensor>(field.value); };
  return std::get_if<double>(item.find(fields.sample_rate())) && std::ranges::any_of(item, is_tensor);
}

struct SpeedTransform {
  std::vector<double> factors;
  std::string wave_key, path_key;

  void change_wave(Item& item, double factor) const {
    std::set<std::string> durations;  // paired waves may share one
    for (const std::string& key : paired_waves(item, wave_key)) {
      item.set(key, play_at_speed(wave_of(item, key), factor));
      const bool has_own_file = key == wave_key && path_key != "path" && item.find(path_key);
      durations.insert(
          (has_own_file ? ClipFields::of_path(item, path_key) : ClipFields::of_wave(item, key)).duration());
    }
    for (const std::string& duration : durations) shorten(item, duration, factor);
  }

  void require_own_fields(const Item& item, const ClipFields& fields) const {
    for (const Field& other : item) {
      if (other.name == path_key || !other.name.starts_with("path_")) continue;
      if (ClipFields::of_path(item, other.name).read_speed() != fields.read_speed()) continue;
      throw ValueError("the files in '", path_key, "' and '", other.name, "' share the field '", fields.duration(),
                       "', so both would change speed; give each its own, or change the speed after reading");
    }
  }

  void change_row(Item& item, double factor) const {
    if (!item.find(path_key)) {
      throw KeyError("the item has no field '", wave_key, "' with a wave, and no field '", path_key,
                     "' with a file to read; it has ", item.names());
    }
    const ClipFields fields = ClipFields::of_path(item, path_key);
    if (has_been_read(item, fields)) {
      throw KeyError("the item has no field '", wave_key, "', but its field '", fields.sample_rate(),
                     "' shows that it has been read; set wave_key to the wave's field, among ", item.names());
    }
    require_own_fields(item, fields);
    item.set(fields.read_speed(), optional_number(item, fields.read_speed()).value_or(1) * factor);
    shorten(item, fields.duration(), factor);
  }

  void operator()(Item& item, Random& random) const {
    const double factor = factors[random.below(std::ssize(factors))];
    if (item.find(wave_key)) {
      change_wave(item, factor);
    } else {
      change_row(item, factor);
    }
  }
};

// "path_ref" for "wave_ref".
std::string path_key_for(const std::string& wave_key) {
  return wave_key.starts_with("wave_") ? "path" + wave_key.substr(wave_key.find('_')) : "path";
}

}  // namespace

TransformPtr change_speed(Call call, std::vector<double> factors, std::string wave_key,
                          std::optional<std::string> path_key) {
  if (factors.empty()) throw ValueError("factors must not be empty");
  for (const double factor : factors) {
    if (!(factor >= 0.1 && factor <= 10)) throw ValueError("a speed factor must be from 0.1 to 10, not ", factor);
  }
  return make_transform(std::move(call), SpeedTransform{factors, wave_key, path_key.value_or(path_key_for(wave_key))});
}

}  // namespace tdx::audio
