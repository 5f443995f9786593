// The frame of stages that look at their inputs or hold them back: filter, bucket, segment and their kin.
#pragma once

#include "pipeline/engine/buffer.h"
#include "pipeline/engine/read_ahead.h"

namespace tdx {

// Feeds inputs to a subclass in order, and passes on what it gives out. Failures pass through in their place. Whatever
// the subclass keeps in `buffer_` is saved with its state, and fed to it again after a restore.
class BufferingPlanner : public Planner {
 public:
  // Costly inputs are evaluated ahead, on the queue's workers.
  explicit BufferingPlanner(const Opening& opening);
  BufferingPlanner(const Opening& opening, ReadAhead::Options reading);

  std::optional<Element> next() final;
  std::optional<int64_t> count() override { return count_by_planning(); }
  void record(Position& position) final;

 protected:
  // Takes an input, and may return an output at once. To fail the input, it throws before it has changed any state.
  // Work::item does so for an input that came failed.
  virtual std::optional<Element> accept(Element& input) = 0;
  // The next output that is ready, if any. It is asked before each input, and after the last until it gives none.
  virtual std::optional<Element> emit() { return std::nullopt; }
  // Takes an input that was in the buffer when the state was saved. They come in the order in which they were held.
  virtual void restore(Element& input, int64_t progress);

  bool input_has_ended() const { return ended_; }
  // Whether the state was saved with other sizes of batch, or gathered from the buffers of other ranks.
  bool is_regrouping() const { return start_.regrouping; }

  Buffer buffer_;

 private:
  struct Start : Buffer::Contents {
    bool regrouping = false;

    void fields(auto&& field) {
      Contents::fields(field);
      field("regrouping", regrouping);
    }
  };

  void refill();
  std::optional<Element> next_output();
  std::optional<Element> offer(Element& input);
  [[noreturn]] void starve(const std::string& inputs) const;

  ReadAhead reader_;
  Start start_;
  // Held inputs that failed when they were read again. They stay held until their failures have been passed on.
  std::deque<std::pair<Buffer::Ticket, PipelineError>> failures_;
  bool started_ = false, ended_ = false, has_yielded_;
  int64_t inputs_ = 0, passed_over_ = 0;
};

}  // namespace tdx
