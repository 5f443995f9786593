// A stage at work in one run. It plans elements in order; what is pending in them is done later, on any thread.
#pragma once

#include "pipeline/engine/element.h"
#include "pipeline/engine/run.h"
#include "pipeline/engine/stage.h"

namespace tdx {

// Where a planner starts. Its constructor only takes note of that, and reads no item.
struct Opening {
  Run& run;
  const Stage* stage;
  std::shared_ptr<const Position> position;
  size_t first_state = 0;  // of this stage's part of the position

  Pool* pool = nullptr;      // that of the nearest queue downstream
  bool uses_threads = true;  // if not, queues do nothing
  bool only_counts = false;  // then any order will do
  uint64_t branch_salt = 0;  // tells apart the random numbers of mixed streams that share a seed
};

// One thread at a time moves a planner.
class Planner {
 public:
  // Opens the inputs too.
  explicit Planner(const Opening& opening);
  virtual ~Planner() = default;

  // An item's failure is an element too. After an exception the run is over.
  virtual std::optional<Element> next() = 0;
  // Passes over elements, and says how many there were.
  virtual int64_t skip(int64_t count);
  // Of a planner at the start: the elements in the epoch, if that can be known without decoding.
  virtual std::optional<int64_t> count() { return input().count(); }
  // Appends where it stands.
  virtual void record(Position& position);
  Position position();

  // Any thread may call these two, even while another moves the planner.
  // The element that carried `recipe`, with its work pending again.
  Element rebuild(const Recipe& recipe) const;
  // About how many elements make one pass over the data.
  virtual double period() const { return input().period(); }

 protected:
  // A stage that passes its inputs' recipes on needs no other.
  virtual Element remake(const Recipe& recipe) const { return input().rebuild(recipe); }
  // Its state, as `Saved::of(state)`.
  virtual Saved save() { return {}; }

  // The state that it starts from.
  template <class State>
  State saved() const {
    return (*opening_.position)[opening_.first_state + stage_.n_states - 1].as<State>();
  }
  bool starts_the_epoch() const;
  // Appends the position that it starts from.
  void record_start(Position& position) const;

  Planner& input(size_t index = 0) const { return *inputs_[index]; }
  // The batch that a BatchBuilder made of the input's items.
  Element rebuild_batch(const Recipe& recipe) const;
  // A second planner, on this thread alone, for a look at another part of the stream. No position means the start.
  PlannerPtr detour(const Stage& stage, Position position = {}) const;
  std::optional<int64_t> count_by_planning();
  // Tells this stage's random numbers from those of the others.
  uint64_t salt() const { return stage_.traits.random_stages + opening_.branch_salt; }

  const Opening opening_;
  const Stage& stage_;
  Run& run_;
  Meter& meter_;

 private:
  std::vector<PlannerPtr> inputs_;
};

// For a stage that only adds pending work to each element.
class ElementwisePlanner : public Planner {
 public:
  using Planner::Planner;

  std::optional<Element> next() final;
  int64_t skip(int64_t count) final { return input().skip(count); }

 private:
  virtual void extend(Element& element) const = 0;
  Element remake(const Recipe& recipe) const final;
};

}  // namespace tdx
