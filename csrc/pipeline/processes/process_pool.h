// Child processes that each answer one message at a time.
#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "pipeline/processes/channel.h"

namespace tdx {

// A process has ended, or could not start. `what` goes on from "the process", as in "exited with code 3".
struct ProcessLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Any thread may use it. A process starts when it is first needed, and is killed with the pool.
class ProcessPool {
 public:
  // Starts a process with that end of a socket, at the head of a process group of its own, and gives its id.
  using Launch = std::function<int(int descriptor)>;

  // Each process is first sent `setup`. If it can't serve, it answers with the reason in the envelope's "failure".
  ProcessPool(int64_t size, Launch launch, Message setup);
  ~ProcessPool();

  // The answer of the next process that is free. If that one is lost, another takes its place for later requests.
  Message ask(const Message& request);

 private:
  class Process;

  std::unique_ptr<Process> take();
  void give_back(std::unique_ptr<Process> process);
  std::unique_ptr<Process> start() const;

  const Launch launch_;
  const Message setup_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Process>> free_;  // null for one that has yet to start
  std::list<std::condition_variable> line_;     // first come, first served, or the oldest batch could starve
};

// For such a process: kills it and its group once `parent` has gone, whatever its other threads are doing.
void end_with_parent(int parent);

}  // namespace tdx
