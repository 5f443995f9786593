// Corpora name and number their speakers on their own.
#pragma once

#include "item/item.h"

namespace tdx {

// Makes the speaker of an item from `source`, which is number `index` of `count` corpora, unlike any of the others'.
void keep_speakers_apart(Item& item, const std::string& source, int64_t index, int64_t count);

}  // namespace tdx
