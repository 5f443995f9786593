// What is known of a stream before it runs. A stage works its traits out from its input's, and they never change.
#pragma once

#include <set>
#include <string>

#include "item/agreement.h"
#include "item/dataset.h"

namespace tdx {

// In each of these, a later value overrides an earlier one where streams meet.
enum class Grouping { item, stack, batch };
enum class Decoding {
  none,
  pending,  // a transform or Python code stands between the sources and here
  to_plan,  // and a stage looks at its results
};
enum class Seeding {
  given,
  missing,  // a source has no seed
  missed,   // and something random depends on that source
};
enum class Epochs {
  same_items,  // each once in a pass, in some order
  same_count,
  differ,
};
enum class Ranks {
  undistributed,
  same_state,  // one rank's position is that of all
  same_pace,   // apart from the fields of states that are named `own`
  own_pace,
};

struct Traits {
  bool finite = true;
  bool shuffled = false;
  bool costly = false;  // its elements carry pending work that belongs on a worker
  bool even = false;    // all ranks get the same number of elements, and later stages must keep it so
  Grouping grouping = Grouping::item;
  Decoding decoding = Decoding::none;
  Seeding seeding = Seeding::given;
  Epochs epochs = Epochs::same_items;
  Ranks ranks = Ranks::undistributed;
  // Only random stages are counted, so that adding any other changes no random number.
  int64_t random_stages = 0;
  int64_t processes = 0;  // that the pending work waits for, so the next queue adds a thread for each
  std::set<std::string> unit_fields;
  std::set<std::string> suffixes = {""};  // with which fields were copied

  // The traits after a stage that...
  Traits random() const;                      // draws random numbers
  Traits applying(const Function&) const;     // adds that function to the pending work
  Traits reading(const Dataset&) const;       // takes items from that dataset
  Traits looking() const;                     // looks at its inputs' values
  Traits uneven(const Call& stage) const;     // yields a number of elements that depends on those values
  Traits buffering(const Call& stage) const;  // does both, and promises nothing about its outputs
  Traits batching() const;                    // makes batches
  Traits merging(const Traits& other) const;  // also draws from another stream

  bool is_distributed() const { return ranks != Ranks::undistributed; }
  // `usual`, with the fields that this stream's stages have named.
  Agreement widened(Agreement usual) const;
};

template <class Level>
void raise_to(Level& level, Level least) {
  if (level < least) level = least;
}

}  // namespace tdx
