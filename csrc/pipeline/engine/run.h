// One execution of a pipeline, from a mark until the epoch ends or it is stopped.
#pragma once

#include <chrono>
#include <list>
#include <map>
#include <memory>
#include <thread>

#include "pipeline/engine/pool.h"
#include "pipeline/host.h"

namespace tdx {

class Planner;
class Stage;

// What a stage needs beyond its arguments. Checkpoints hold it.
struct Setting {
  std::optional<int64_t> seed;
  bool seed_is_given = false;
  std::optional<Placement> placement;
};

using Settings = std::map<const Stage*, Setting>;
using Meters = std::map<const Stage*, Meter>;

// A run is disposable: all that matters of it is in the mark of the last element that the consumer received. Ctrl-C,
// close(), a restore and a fork all drop the run, and the next draw starts another from that mark.
//
// Its threads share ownership of it, so nobody has to wait for one that is stuck in a slow call.
class Run : public std::enable_shared_from_this<Run> {
 public:
  static std::shared_ptr<Run> create(std::shared_ptr<const Stage> last, int64_t epoch, Settings settings,
                                     std::shared_ptr<Meters> meters, Trace mark);
  ~Run();

  // The next element, evaluated.
  std::optional<Element> draw();
  // Whether the epoch has no element left. It may plan one, which is then lost.
  bool is_exhausted();
  // The number of elements in the epoch, if it can be known without decoding.
  std::optional<int64_t> count();
  // Tells the threads to end.
  void stop();
  // Also waits for them, briefly.
  void close();
  // Closes every run in the process.
  static void close_all();

  bool only_plans() const { return only_plans_; }
  // Whether other ranks share the stream.
  bool has_peers() const;
  int64_t epoch() const { return epoch_; }
  bool is_last(const Stage& stage) const { return &stage == last_.get(); }
  const Setting& setting(const Stage& stage) const { return settings_.at(&stage); }
  Meter& meter(const Stage& stage) const { return meters_->at(&stage); }
  Pool& start_pool(int64_t n_threads);
  // The same object for the same key, for as long as anything holds it.
  std::shared_ptr<SharedWork> share(uint64_t key, Work work);

 private:
  Run() = default;
  std::optional<Element> plan();
  void serve(Pool& pool);
  void join_until(std::chrono::steady_clock::time_point deadline);

  std::shared_ptr<const Stage> last_;
  int64_t epoch_ = 0;
  Settings settings_;
  std::shared_ptr<Meters> meters_;
  Trace start_;
  bool only_plans_ = false;

  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::vector<std::thread> threads_;
  size_t ended_threads_ = 0;
  std::map<uint64_t, std::weak_ptr<SharedWork>> shared_;
  std::list<Pool> pools_;
  std::unique_ptr<Planner> planner_;
};

// Whether this is one of the threads that runs start.
bool on_worker_thread();

// Grows by one in each forked child, where the parent's threads and locks are of no use.
int64_t fork_generation();

}  // namespace tdx
