#include "pipeline/engine/ledger.h"

#include <algorithm>

namespace tdx {
namespace {

constexpr size_t kFanOut = 8;
constexpr int64_t kMaxHeight = 20;

void collect(const Trace& node, int64_t height, std::vector<Trace>& leaves) {
  if (height > 0) {
    for (const Trace& child : node.list()) collect(child, height - 1, leaves);
  } else if (!node.is_empty()) {
    leaves.push_back(node);
  }
}

}  // namespace

Ledger::Slot Ledger::add(Trace entry) {
  if (vacant_.empty()) {
    vacant_.push_back(levels_[0].size());
    levels_[0].emplace_back();
  }
  const Slot slot = vacant_.back();
  vacant_.pop_back();
  write(slot, Trace::of(arrivals_++, std::move(entry)));
  return slot;
}

void Ledger::replace(Slot slot, Trace entry) { write(slot, Trace::of(levels_[0][slot][0], std::move(entry))); }

void Ledger::remove(Slot slot) {
  write(slot, {});
  vacant_.push_back(slot);
}

void Ledger::write(Slot slot, Trace leaf) {
  levels_[0][slot] = std::move(leaf);
  changed_.push_back(slot);
}

Trace Ledger::snapshot() {
  if (levels_[0].empty()) return {};
  std::ranges::sort(changed_);
  size_t height = 0;
  for (; levels_[height].size() > 1; ++height) {
    if (levels_.size() == height + 1) {
      levels_.emplace_back();
      changed_.insert(changed_.begin(), 0);  // the old root gains a parent
    }
    const std::vector<Trace>& children = levels_[height];
    std::vector<Trace>& parents = levels_[height + 1];
    parents.resize((children.size() + kFanOut - 1) / kFanOut);
    for (size_t& index : changed_) index /= kFanOut;
    changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
    for (const size_t index : changed_) {
      const auto family =
          std::span(children).subspan(index * kFanOut, std::min(kFanOut, children.size() - index * kFanOut));
      parents[index] =
          std::ranges::all_of(family, &Trace::is_empty) ? Trace() : Trace(std::vector(family.begin(), family.end()));
    }
  }
  changed_.clear();
  return Trace::of(static_cast<int64_t>(height), levels_[height][0]);
}

std::vector<Trace> Ledger::entries(const Trace& snapshot) {
  std::vector<Trace> leaves;
  collect(snapshot[1], snapshot[0].number(kMaxHeight), leaves);
  std::ranges::sort(leaves, {}, [](const Trace& leaf) { return leaf[0].number(); });
  for (Trace& leaf : leaves) leaf = Trace(leaf[1]);
  return leaves;
}

}  // namespace tdx
