// A consumer's place in a pipeline.
#pragma once

#include <mutex>

#include "pipeline/engine/checkpoint.h"
#include "pipeline/engine/stats.h"

namespace tdx {

// Any thread may call it. Draws take turns, while checkpoint, stats and close never wait for one, so that they also
// work in a signal handler.
class Stream {
 public:
  // One `for` loop. Only the thread whose turn it is touches it.
  struct Loop {
    int64_t number;
    int64_t taken = 0;
    bool has_ended = false;
  };

  // Gives the checkpoint to go on from, for a stream with those settings. It raises if that can't be done.
  using Resume = std::function<Checkpoint(const Settings&)>;

  // `runnable` is `last`, or that with a queue that the user didn't ask for.
  Stream(StagePtr last, StagePtr runnable);
  Stream(const Stream&) = delete;
  ~Stream();

  const StagePtr& stage() const { return last_; }
  const std::shared_ptr<void>& host_data() const { return host_data_; }
  std::string describe(std::string_view class_name) const;

  Loop begin_loop();
  // The next element's items, or nothing at the end of an epoch.
  std::optional<std::vector<Item>> draw(Loop* loop = nullptr);
  int64_t length();

  int64_t epoch();
  void set_epoch(int64_t epoch);
  // See describe_stages. It is worked out once.
  Value stages();
  Checkpoint checkpoint();
  Checkpoint checkpoint_at_loop_start();
  void restore(Resume resume);
  // For a checkpoint of this very stream. It doesn't count as a move.
  void return_to(const Checkpoint& checkpoint);

  Stats stats();
  void close();

 private:
  class Turn;

  // What has happened since the stream was put at `start_`, which is an epoch's start or a restored position.
  //
  //              a loop begins              an element is drawn
  //   untouched  stays                      peeked
  //   peeked     back to start_             sampled, or looped if it is a loop's second
  //   named      back to start_             looped if it is a loop's second, or else back to start_ first
  //   sampled    back to the epoch's start  sampled, or looped if it is a loop's second
  //   looped     on to the next epoch       looped
  //
  // set_epoch turns peeked into named if it names the same epoch, since some trainers draw a batch before they do that.
  // Apart from there, a loop over an endless stream changes nothing. The end of an epoch moves on to the next.
  enum class Phase { untouched, peeked, named, sampled, looped };

  // How the stream came to `start_`.
  enum class Arrival {
    epoch_start,
    restored,            // if nothing remains of the epoch, the first draw goes on to the next
    restored_to_finish,  // the loop ends instead, as when set_epoch has named that epoch
  };

  struct Locks {
    std::mutex mutex;  // guards the members below it, and is held only briefly
    std::condition_variable turn_ended;
    std::thread::id drawer;
  };

  std::unique_lock<std::mutex> lock();
  Checkpoint place() const;
  Settings current_settings() const;
  Settings settings();
  void settle();
  Proxies proxies();
  std::shared_ptr<Run> current_run();
  Planned draw_from_run();
  void move_to(int64_t epoch, Position position, Arrival arrival);
  void move_to_epoch(int64_t epoch) { move_to(epoch, Position(last_->n_states), Arrival::epoch_start); }
  void move_to(const Checkpoint& checkpoint);
  void check_caller();
  void drop_run();

  const StagePtr last_, runnable_;
  const std::shared_ptr<void> host_data_ = host->data_for_stream(*last_);
  const std::shared_ptr<Meters> meters_;
  std::atomic<int64_t> waited_nanoseconds_ = 0;
  const int64_t birth_generation_ = fork_generation();
  int64_t generation_ = birth_generation_;
  std::optional<int64_t> checked_generation_;  // in which it was first drawn from

  std::unique_ptr<Locks> locks_ = std::make_unique<Locks>();
  std::shared_ptr<Run> run_;
  Proxies proxies_;
  std::optional<Settings> settings_;  // from a restore, or from the first draw
  Resume resume_;                     // until the first draw, since the process group may not exist yet
  bool has_drawn_ = false, was_ever_restored_ = false;

  int64_t epoch_ = 0, loops_ = 0, n_moves_ = 0;
  Position start_, position_;
  Arrival arrival_ = Arrival::epoch_start;
  Phase phase_ = Phase::untouched;

  Checkpoint loop_start_;  // without its settings

  std::optional<Value> stages_;
  std::optional<std::pair<uint64_t, int64_t>> counted_;  // the last length, with a hash of what it depends on
};

}  // namespace tdx
