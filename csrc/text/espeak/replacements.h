// The table at the start of a dictionary's rules that replaces characters, such as "ﬁ" by "fi". espeak-ng scans all of
// it for every character that it reads, which is time that ASCII text need not spend.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace tdx::text {

class Replacements {
 public:
  // Nothing, unless `block` is a dictionary with a table that can't apply to ASCII text.
  static std::optional<Replacements> find_in(std::span<std::byte> block);

  // A hidden table seems empty.
  void set_hidden(bool hidden) const { *start_ = hidden ? 0 : first_word_; }

 private:
  explicit Replacements(uint32_t* start) : start_(start), first_word_(*start) {}

  uint32_t* start_;
  uint32_t first_word_;
};

}  // namespace tdx::text
