// Some formats reveal their layout only to a walk over the whole file. A long recording has many segments, so what the
// walk found is kept for the next one.
#pragma once

#include <functional>
#include <vector>

#include "item/source.h"

namespace tdx::audio {

struct Walk {
  int64_t count = 0;  // of MP3 samples, or of Ogg streams
  // Where every `step`-th MP3 frame starts, or each link of an Ogg chain.
  std::vector<int64_t> offsets;
  int64_t step = 0;
};

// A shorter file is walked faster than it is decoded, and a corpus may have millions of them.
inline constexpr int64_t kLongFile = 128 << 10;

// Calls `walk`, unless it was called for this file and the file hasn't changed since. `path` is empty for bytes, of
// which nothing is kept.
Walk walk_once(const Source& source, const std::string& path, const std::function<Walk()>& walk);

}  // namespace tdx::audio
