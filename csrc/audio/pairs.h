// Waves of one item that match sample for sample, such as a noisy clip and its clean target. A transform that changes
// the timing or the level of one does the same to the others.
#pragma once

#include "item/item.h"

namespace tdx::audio {

// The field that names the wave which `wave_key` is paired with.
std::string pairing_field(std::string_view wave_key);

// `wave_key`, and then the waves that are paired with it. All have the same length.
std::vector<std::string> paired_waves(const Item& item, const std::string& wave_key);

}  // namespace tdx::audio
