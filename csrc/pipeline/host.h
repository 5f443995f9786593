// What the core asks of the program around it.
#pragma once

#include <functional>
#include <string>

#include "pipeline/dataset.h"

namespace tdx {

struct Placement {
  int64_t rank = 0;
  int64_t world_size = 1;
  bool operator==(const Placement&) const = default;
};

// Any thread may call these.
class Host {
 public:
  virtual ~Host() = default;

  // Runs `body` with the interpreter's lock held.
  virtual void with_interpreter(const std::function<void()>& body) = 0;
  // A worker's last act.
  virtual void leave_thread() = 0;
  virtual Placement placement() = 0;
  virtual DatasetPtr open_shard(const std::string& path) = 0;
  virtual void warn(const std::string& message) = 0;
};

// Set once, when the extension loads.
inline Host* host = nullptr;

}  // namespace tdx
