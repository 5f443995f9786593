#include "pipeline/engine/buffering_planner.h"

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

// A stage is taken to be starving after it has passed over this many passes and items in a row. Even when sampling
// with replacement, a single good item goes unseen that long only once in 500 million times.
constexpr double kPatientPasses = 20;
constexpr int64_t kPatientItems = 10'000;

// It is stored as one record, with the fields of both.
struct BufferAndState {
  std::shared_ptr<const Buffer::Snapshot> buffer;
  Saved state;

  Value stored() const {
    Item fields = object_in<Record>(store(Buffer::contents(*buffer)))->fields;
    if (state.is_empty()) return record_of(std::move(fields));
    const Value own = state.stored();
    for (const Field& field : object_in<Record>(own)->fields) {
      if (fields.find(field.name)) throw RuntimeError("a stage's state must not have a field named '", field.name, "'");
      fields.set(field.name, field.value);
    }
    return record_of(std::move(fields));
  }
};

ReadAhead::Options usual_reading(const Opening& opening) {
  const Traits& input = opening.stage->inputs.front()->traits;
  return ReadAhead::Options::on(input.costly ? opening.pool : nullptr, input.grouping);
}

}  // namespace

BufferingPlanner::BufferingPlanner(const Opening& opening) : BufferingPlanner(opening, usual_reading(opening)) {}

BufferingPlanner::BufferingPlanner(const Opening& opening, ReadAhead::Options reading)
    : Planner(opening),
      reader_(input(), std::move(reading)),
      start_(saved<Start>()),
      has_yielded_(!starts_the_epoch()) {
  if (start_.held.size() != start_.progress.size()) throw_damaged_checkpoint();
}

std::optional<Element> BufferingPlanner::next() {
  if (!started_) refill();
  std::optional<Element> output = next_output();
  if (output) {
    has_yielded_ = true;
    passed_over_ = 0;
    ++meter_.items;
  } else if (!has_yielded_ && !(stage_.traits.is_distributed() && run_.has_peers())) {
    starve(concat("all ", inputs_));  // though one rank's share of a small set may well hold nothing of use
  }
  return output;
}

std::optional<Element> BufferingPlanner::next_output() {
  if (!failures_.empty()) {
    const auto [ticket, failure] = std::move(failures_.front());
    failures_.pop_front();
    buffer_.release(ticket);
    return Element(failure);
  }
  while (true) {
    if (std::optional<Element> output = emit(); output || ended_) return output;
    check_interrupt();
    std::optional<Element> input = reader_.next();
    ended_ = !input;
    if (ended_) continue;
    if (std::optional<Element> output = offer(*input)) return output;
  }
}

std::optional<Element> BufferingPlanner::offer(Element& element) {
  ++inputs_;
  const size_t held = buffer_.size();
  try {
    if (std::optional<Element> output = accept(element)) return output;
  } catch (const std::exception&) {
    return Element(element.work().blame(meter_));
  }
  if (buffer_.size() <= held && ++passed_over_ > kPatientItems && !stage_.traits.finite &&
      static_cast<double>(passed_over_ - kPatientItems) > kPatientPasses * input().period()) {
    starve(concat("the last ", passed_over_));
  }
  return std::nullopt;
}

void BufferingPlanner::restore(Element& input, int64_t) {
  if (accept(input)) throw_damaged_checkpoint();  // it was held before, and would be held again
}

void BufferingPlanner::refill() {
  started_ = true;
  std::vector<Element> inputs = reader_.rebuild(std::exchange(start_.held, {}));
  for (size_t index = 0; index < inputs.size(); ++index) {
    try {
      restore(inputs[index], start_.progress[index]);
    } catch (const std::exception&) {
      PipelineError failure = inputs[index].work().blame(meter_);
      failures_.emplace_back(buffer_.hold(std::move(inputs[index]), start_.progress[index]), std::move(failure));
    }
  }
}

void BufferingPlanner::record(Position& position) {
  if (!started_) return record_start(position);
  reader_.record(position);
  position.push_back(buffer_.size() == 0 ? save() : Saved::of(BufferAndState{buffer_.snapshot(), save()}));
}

void BufferingPlanner::starve(const std::string& inputs) const {
  throw PipelineError({meter_.stage}, concat("it has yielded nothing from ", inputs, " of its inputs"));
}

}  // namespace tdx
