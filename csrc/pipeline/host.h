// What the core asks of the program around it.
#pragma once

#include <functional>
#include <string>

#include "item/dataset.h"

namespace tdx {

struct Stage;

struct Placement {
  int64_t rank = 0;
  int64_t world_size = 1;

  bool operator==(const Placement&) const = default;
  void fields(auto&& field) {
    field("rank", rank);
    field("world_size", world_size);
  }
};

// What is about to be drawn from.
struct Draw {
  bool is_first;      // in this process
  bool is_inherited;  // through a fork
  bool is_restored;
  bool is_shuffled;
  bool is_distributed;
};

// Any thread may call these.
class Host {
 public:
  virtual ~Host() = default;

  // Runs `body` with the interpreter's lock held.
  virtual void with_interpreter(const std::function<void()>& body) = 0;
  // A worker's last act.
  virtual void leave_thread() = 0;
  // What a stream over that pipeline keeps for the host, for as long as it lives.
  virtual std::shared_ptr<void> data_for_stream(const Stage& last) = 0;
  virtual Placement placement() = 0;
  // Before a loop's first draw. It raises or warns if such a stream makes no sense there.
  virtual void check_draw(const Draw& draw) = 0;
  virtual DatasetPtr open_shard(const std::string& path) = 0;
  // What tells those shards from others with the same names, as far as that takes no download.
  virtual Value fingerprint_shards(const std::vector<std::string>& paths) = 0;
  virtual void warn(const std::string& message) = 0;
};

// Set once, when the extension loads.
inline Host* host = nullptr;

}  // namespace tdx
