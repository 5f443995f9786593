// Hands of cards from a deck that is shuffled again whenever it runs out. Any hand takes the same short time, with no
// state. Checkpoints depend on these exact values.
#pragma once

#include <cstdint>
#include <span>

namespace tdx {

struct Deck {
  int64_t size;
  uint64_t seed;

  // Fills `hand` with hand number `turn` of that many cards, from 0 to size - 1. Each pass deals every card once. A
  // hand has no card twice, unless it is larger than the deck: then it has all of them, as evenly as can be.
  void deal(uint64_t turn, std::span<int64_t> hand) const;
  // The pass from which card number `index` of that hand comes.
  uint64_t pass_of(uint64_t turn, int64_t hand_size, int64_t index) const;
};

}  // namespace tdx
