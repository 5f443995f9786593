#include "pipeline/engine/buffer.h"

#include <algorithm>
#include <unordered_set>

namespace tdx {
namespace {

// Dropping a chain of snapshots recurses along it.
constexpr size_t kLongestChain = 500;

}  // namespace

class Buffer::Snapshot {
 public:
  struct Entry {
    Ticket ticket;
    std::optional<Recipe> recipe;  // none if the slot is vacant
    int64_t arrival, progress;
  };

  std::shared_ptr<const Snapshot> earlier;
  std::vector<Entry> changes;
};

Buffer::Ticket Buffer::hold(Element input, int64_t progress) {
  if (vacant_.empty()) {
    vacant_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const Ticket ticket = vacant_.back();
  vacant_.pop_back();
  Slot& slot = slots_[ticket];
  slot.input.emplace(std::move(input));
  slot.arrival = arrivals_++;
  set_progress(ticket, progress);
  return ticket;
}

Element Buffer::release(Ticket ticket) {
  Element input = std::move(*slots_[ticket].input);
  slots_[ticket].input.reset();
  vacant_.push_back(ticket);
  note_change(ticket);
  return input;
}

void Buffer::set_progress(Ticket ticket, int64_t progress) {
  slots_[ticket].progress = progress;
  note_change(ticket);
}

void Buffer::note_change(Ticket ticket) {
  if (!last_) return;
  changed_.push_back(ticket);
  if (++chain_changes_ > 4 * slots_.size()) last_ = nullptr;
}

std::shared_ptr<const Buffer::Snapshot> Buffer::snapshot() {
  if (last_ && changed_.empty()) return last_;
  if (!last_ || ++chain_length_ > kLongestChain) {
    last_ = nullptr;
    chain_length_ = chain_changes_ = 0;
    changed_.clear();
    for (Ticket ticket = 0; ticket < slots_.size(); ++ticket) {
      if (slots_[ticket].input) changed_.push_back(ticket);
    }
  }
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->earlier = std::move(last_);
  snapshot->changes.reserve(changed_.size());
  for (const Ticket ticket : changed_) {
    const auto& [input, arrival, progress] = slots_[ticket];
    snapshot->changes.push_back({ticket, input ? std::optional(input->recipe) : std::nullopt, arrival, progress});
  }
  changed_.clear();
  return last_ = std::move(snapshot);
}

Buffer::Contents Buffer::contents(const Snapshot& snapshot) {
  std::vector<const Snapshot::Entry*> entries;
  std::unordered_set<Ticket> settled;
  for (const Snapshot* link = &snapshot; link; link = link->earlier.get()) {
    for (const Snapshot::Entry& entry : link->changes) {
      if (settled.insert(entry.ticket).second && entry.recipe) entries.push_back(&entry);
    }
  }
  std::ranges::sort(entries, {}, &Snapshot::Entry::arrival);
  Contents contents;
  for (const Snapshot::Entry* entry : entries) {
    contents.held.push_back(*entry->recipe);
    contents.progress.push_back(entry->progress);
  }
  return contents;
}

}  // namespace tdx
