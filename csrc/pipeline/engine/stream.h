// A consumer's position in a pipeline.
#pragma once

#include <mutex>

#include "pipeline/engine/checkpoint.h"
#include "pipeline/engine/stats.h"

namespace tdx {

// Any thread may call it. Draws take turns, while checkpoint, stats and close never wait for one, so that they also
// work in a signal handler.
class Stream {
 public:
  explicit Stream(StagePtr last);
  Stream(const Stream&) = delete;
  ~Stream();

  const StagePtr& stage() const { return last_; }
  std::string describe(std::string_view class_name) const;

  // Starts a `for` loop, and returns the ticket with which it draws.
  int64_t begin_loop();
  // The next element's items, or nothing at the end of an epoch.
  std::optional<std::vector<Item>> draw(std::optional<int64_t> ticket = std::nullopt);
  int64_t length();

  int64_t epoch();
  void set_epoch(int64_t epoch);
  Checkpoint checkpoint();
  void restore(Checkpoint checkpoint);

  Stats stats();
  void close();

 private:
  class Turn;

  struct Locks {
    std::mutex mutex;  // guards the members below it, and is held only briefly
    std::condition_variable turn_ended;
    std::thread::id drawer;
  };

  std::unique_lock<std::mutex> lock();
  Settings settings();
  std::shared_ptr<Run> current_run();
  template <class Result>
  Result ask_run(Result (Run::*question)());
  void move_to(int64_t epoch, Trace mark);

  const StagePtr last_;
  const std::shared_ptr<Meters> meters_;
  std::atomic<int64_t> waited_nanoseconds_ = 0;
  int64_t generation_ = fork_generation();

  std::unique_ptr<Locks> locks_ = std::make_unique<Locks>();
  std::shared_ptr<Run> run_;
  std::optional<Settings> settings_;    // fixed at the first draw
  std::optional<Checkpoint> restored_;  // until the first draw after it
  bool may_roll_over_ = false;
  bool has_only_peeked_ = false;
  int64_t epoch_ = 0;
  Trace mark_;
  int64_t loops_ = 0;
  std::optional<std::pair<uint64_t, int64_t>> counted_;  // the last length, with a hash of what it depends on
};

}  // namespace tdx
