// The inputs that a stage has taken and still needs. Checkpoints hold their recipes.
#pragma once

#include "pipeline/engine/element.h"

namespace tdx {

class Buffer {
 public:
  using Ticket = size_t;

  // In their order of arrival.
  struct Contents {
    std::vector<Recipe> held;
    std::vector<int64_t> progress;

    void fields(auto&& field) {
      field("held", held);
      field("progress", progress);
    }
  };

  // The contents at one moment, as the changes since an earlier one. A stream's position is recorded after every
  // element, so that must cost little however much is held.
  class Snapshot;

  // `progress` is how far the stage has got with the input, in a measure of its own. It is given back after a restore.
  Ticket hold(Element input, int64_t progress = 0);
  Element release(Ticket ticket);
  // Valid until the next `hold`.
  Element& operator[](Ticket ticket) { return *slots_[ticket].input; }
  int64_t progress(Ticket ticket) const { return slots_[ticket].progress; }
  void set_progress(Ticket ticket, int64_t progress);
  size_t size() const { return slots_.size() - vacant_.size(); }

  std::shared_ptr<const Snapshot> snapshot();
  static Contents contents(const Snapshot& snapshot);

 private:
  struct Slot {
    std::optional<Element> input;
    int64_t arrival = 0, progress = 0;
  };

  void note_change(Ticket ticket);

  std::vector<Slot> slots_;
  std::vector<Ticket> vacant_, changed_;
  int64_t arrivals_ = 0;
  std::shared_ptr<const Snapshot> last_;  // null when the next is to be written in full
  size_t chain_length_ = 0, chain_changes_ = 0;
};

}  // namespace tdx
