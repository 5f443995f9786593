// The fields that go with a file or a wave. An item may hold several clips: rotary_cache adds `path_ref` and
// `duration_ref` beside `path` and `duration`.
#pragma once

#include "item/item.h"

namespace tdx::audio {

class ClipFields {
 public:
  explicit ClipFields(std::string_view suffix) : suffix_(suffix) {}
  static ClipFields of_path(const Item& item, std::string_view path_key);
  static ClipFields of_wave(const Item& item, std::string_view wave_key);
  // For a file that is read beside another, which the plain names may belong to.
  static ClipFields of_paired_path(const Item& item, std::string_view path_key);

  // Where the clip starts, in seconds of its file.
  std::string offset() const { return "offset" + suffix_; }
  // How long it lasts, in seconds at its new speed.
  std::string duration() const { return "duration" + suffix_; }
  // How many times faster than recorded its file is read. Manifests use the plain name "speed" for other things.
  std::string read_speed() const { return "read_speed" + suffix_; }
  // The one channel to read, or -1 for all; the factor for its samples; and its rate, unless the read names one.
  std::string read_channel() const { return "read_channel" + suffix_; }
  std::string read_gain() const { return "read_gain" + suffix_; }
  std::string read_rate() const { return "read_rate" + suffix_; }
  std::string sample_rate() const { return "sr" + suffix_; }

 private:
  static ClipFields of(const Item& item, std::string_view key, std::string_view usual_key, bool is_second);

  std::string suffix_;
};

// The fields that must stay with `keys`: without them a file would give other audio, or a wave would lose its pairing.
// The later fields of a group matter only beside its first.
std::vector<std::vector<std::string>> companions_of(const std::vector<std::string>& keys);

struct DecodedClip {
  Tensor wave;
  double rate;
};

// The wave of a dataset's item, under these names or else the usual ones. Nothing if it has only a file.
std::optional<DecodedClip> decoded_clip(const Item& clip, std::string_view wave_key, std::string_view sr_key);

// Nothing if the field is missing or None.
std::optional<double> optional_number(const Item& item, std::string_view name);

}  // namespace tdx::audio
