// One execution of a pipeline, from a position until the epoch ends or it is stopped.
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
struct Checkpoint;
struct Stage;

// What stages need beyond their arguments.
struct Settings {
  std::map<const Stage*, int64_t> seeds;
  std::map<const Stage*, Placement> placements;
};

using Meters = std::map<const Stage*, Meter>;

// The transforms that own worker processes. Those are slow to start, so a stream keeps them from one run to the next.
using Proxies = std::map<const Stage*, TransformPtr>;

enum class Purpose { draw, count };

// A run is disposable: all that matters of it is the position after the last element that the consumer received.
// Ctrl-C, close(), a restore and a fork all drop the run, and the next draw starts another from there.
//
// Its threads share ownership of it, so nobody has to wait for one that is stuck in a slow call.
class Run : public std::enable_shared_from_this<Run> {
 public:
  static std::shared_ptr<Run> create(std::shared_ptr<const Stage> last, const Checkpoint& start,
                                     std::shared_ptr<Meters> meters, Proxies proxies, Purpose purpose);
  ~Run();

  // The next element, evaluated.
  Planned draw();
  // The number of elements in the epoch, if it can be known without decoding.
  std::optional<int64_t> count();
  // Tells the threads to end.
  void stop();
  // Also waits for them, briefly.
  void close();
  // Closes every run in the process.
  static void close_all();

  // Whether other ranks share the stream.
  bool has_peers() const;
  int64_t epoch() const { return epoch_; }
  const Stage& last() const { return *last_; }
  int64_t seed(const Stage& stage) const { return settings_.seeds.at(&stage); }
  Placement placement(const Stage& stage) const { return settings_.placements.at(&stage); }
  Meter& meter(const Stage& stage) const { return meters_->at(&stage); }
  const TransformPtr& proxy(const Stage& stage) const { return proxies_.at(&stage); }
  Pool& add_pool(int64_t n_threads);

 private:
  friend bool is_working_for(const Meters& meters);

  Run() = default;
  void start_threads(Pool& pool);
  void serve(Pool& pool);
  void join_until(std::chrono::steady_clock::time_point deadline);

  std::shared_ptr<const Stage> last_;
  int64_t epoch_ = 0;
  Settings settings_;
  std::shared_ptr<Meters> meters_;
  Proxies proxies_;

  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::vector<std::thread> threads_;
  size_t ended_threads_ = 0;
  std::list<Pool> pools_;
  std::unique_ptr<Planner> planner_;
};

// Whether this is one of the threads that runs start.
bool on_worker_thread();
// And whether its run is one of the stream that has those meters.
bool is_working_for(const Meters& meters);

// Grows by one in each forked child, where the parent's threads and locks are of no use.
int64_t fork_generation();

}  // namespace tdx
