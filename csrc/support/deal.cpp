#include "support/deal.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "support/permutation.h"
#include "support/random.h"

namespace tdx {
namespace {

struct Place {
  uint64_t pass;
  int64_t index;
};

Place place_of(const Deck& deck, uint64_t turn, int64_t hand_size, int64_t index) {
  const __uint128_t dealt = static_cast<__uint128_t>(turn) * hand_size + index;
  return {static_cast<uint64_t>(dealt / deck.size), static_cast<int64_t>(dealt % deck.size)};
}

// Successive cards of one shuffle, going on at its top after its last.
void copy_shuffled(const Deck& deck, Place first, std::span<int64_t> cards) {
  for (int64_t index = 0; index < std::ssize(cards); ++index) cards[index] = (first.index + index) % deck.size;
  permute(cards, deck.size, derive(deck.seed, first.pass));
}

// The top of a pass whose first cards complete a hand. Those that the hand already has move back.
std::vector<int64_t> top_of(const Deck& deck, uint64_t pass, int64_t hand_size, int64_t n_held) {
  std::vector<int64_t> top(hand_size), held(n_held);
  copy_shuffled(deck, {pass, 0}, top);
  copy_shuffled(deck, {pass - 1, deck.size - n_held}, held);
  std::ranges::sort(held);
  std::ranges::stable_partition(top, [&](int64_t card) { return !std::ranges::binary_search(held, card); });
  return top;
}

}  // namespace

void Deck::deal(uint64_t turn, std::span<int64_t> hand) const {
  const int64_t hand_size = std::ssize(hand);
  const auto [pass, index] = place_of(*this, turn, hand_size, 0);
  if (size < 2 * hand_size) {
    // Here the top of a pass would reach into its last hand. So one shuffle lasts until a hand and a pass end together.
    const int64_t passes_per_shuffle = hand_size / std::gcd(size, hand_size);
    return copy_shuffled(*this, {pass / passes_per_shuffle, index}, hand);
  }
  copy_shuffled(*this, {pass, index}, hand);
  if (const int64_t n_left = size - index; n_left < hand_size) {
    std::copy_n(top_of(*this, pass + 1, hand_size, n_left).begin(), hand_size - n_left, hand.begin() + n_left);
  } else if (index > 0 && index < hand_size) {
    std::copy_n(top_of(*this, pass, hand_size, hand_size - index).begin() + index, hand_size - index, hand.begin());
  }
}

uint64_t Deck::pass_of(uint64_t turn, int64_t hand_size, int64_t index) const {
  return place_of(*this, turn, hand_size, index).pass;
}

}  // namespace tdx
