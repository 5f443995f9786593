#include "audio/clip_fields.h"

#include "audio/pairs.h"
#include "audio/samples.h"
#include "support/errors.h"

namespace tdx::audio {

ClipFields ClipFields::of_path(const Item& item, std::string_view path_key) {
  return of(item, path_key, "path", item.find("path"));
}

ClipFields ClipFields::of_wave(const Item& item, std::string_view wave_key) {
  return of(item, wave_key, "wave", item.find("wave"));
}

ClipFields ClipFields::of_paired_path(const Item& item, std::string_view path_key) {
  return of(item, path_key, "path", true);
}

ClipFields ClipFields::of(const Item& item, std::string_view key, std::string_view usual_key, bool is_second) {
  if (key == usual_key) return ClipFields("");
  for (size_t start = 1; start < key.size(); ++start) {
    const bool is_within_word = key[start] >= 'a' && key[start] <= 'z';
    if (is_within_word) continue;
    const ClipFields fields(key.substr(start));
    if (item.find(fields.offset()) || item.find(fields.duration()) || item.find(fields.read_speed())) return fields;
  }
  // The plain names go with the item's first clip.
  if (!is_second) return ClipFields("");
  const std::string prefix = concat(usual_key, "_");
  return ClipFields(concat("_", key.starts_with(prefix) ? key.substr(prefix.size()) : key));
}

std::vector<std::vector<std::string>> companions_of(const std::vector<std::string>& keys) {
  std::vector<std::vector<std::string>> groups;
  for (const std::string& key : keys) {
    groups.push_back({pairing_field(key)});
    if (!key.starts_with("path")) continue;
    const ClipFields fields(key.substr(std::string_view("path").size()));
    groups.push_back({fields.offset(), fields.duration()});
    for (const auto& name : {fields.read_speed(), fields.read_channel(), fields.read_gain(), fields.read_rate()}) {
      groups.push_back({name});
    }
  }
  return groups;
}

std::optional<DecodedClip> decoded_clip(const Item& clip, std::string_view wave_key, std::string_view sr_key) {
  if (!clip.find(wave_key)) wave_key = "wave";
  if (!clip.find(wave_key)) return std::nullopt;
  return DecodedClip{wave_of(clip, wave_key).stored(), clip.number(clip.find(sr_key) ? sr_key : "sr")};
}

std::optional<double> optional_number(const Item& item, std::string_view name) {
  const Value* value = item.find(name);
  if (!value || std::holds_alternative<None>(*value)) return std::nullopt;
  return item.number(name);
}

}  // namespace tdx::audio
