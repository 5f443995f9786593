// The record of what a stage holds in its buffers.
#pragma once

#include "pipeline/engine/trace.h"

namespace tdx {

// Every element that a stage yields is marked with all that the stage holds at that moment. A snapshot is a tree that
// shares its unchanged branches with the one before, so it costs little however large the buffers are.
class Ledger {
 public:
  using Slot = size_t;

  Slot add(Trace entry);
  // The entry keeps its place in the order of arrival.
  void replace(Slot slot, Trace entry);
  void remove(Slot slot);

  Trace snapshot();
  // In their order of arrival.
  static std::vector<Trace> entries(const Trace& snapshot);

 private:
  void write(Slot slot, Trace leaf);

  std::vector<std::vector<Trace>> levels_{1};  // the leaves, [arrival, entry] or empty, and then their ancestors
  std::vector<Slot> changed_, vacant_;
  int64_t arrivals_ = 0;
};

}  // namespace tdx
