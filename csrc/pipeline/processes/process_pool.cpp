#include "pipeline/processes/process_pool.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

using Clock = std::chrono::steady_clock;

// A process is slow to start, so one whose run has stopped may still finish its item, to serve the next run.
constexpr std::chrono::milliseconds kGrace{500};

std::string describe_end(const siginfo_t& end) {
  if (end.si_code == CLD_EXITED) return concat("exited with code ", end.si_status);
  return concat("was ended by signal ", end.si_status, " (", strsignal(end.si_status), ")",
                end.si_status == SIGKILL ? ", which the system sends when memory runs out" : "");
}

}  // namespace

class ProcessPool::Process {
 public:
  explicit Process(int descriptor) : channel_(descriptor, [this] { check_while_waiting(); }) {}

  ~Process() {
    if (id == 0) return;
    kill(-id, SIGKILL);  // with whatever it has started
    while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  Message ask(const Message& request) {
    end_of_grace_.reset();
    try {
      channel_.send(request);
      return channel_.receive();
    } catch (const Channel::Closed&) {
      while (true) {  // its socket closes just before it ends
        check_while_waiting();
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    }
  }

  int id = 0;

 private:
  void check_while_waiting() {
    siginfo_t end{};
    if (waitid(P_PID, id, &end, WEXITED | WNOHANG | WNOWAIT) != 0) {
      id = 0;  // others have collected it, so the number may be another's by now
      throw ProcessLost("has ended");
    }
    if (end.si_pid != 0) throw ProcessLost(describe_end(end));
    try {
      check_interrupt();
    } catch (const Abort& abort) {
      if (!end_of_grace_) end_of_grace_ = Clock::now() + kGrace;
      if (abort.cause || Clock::now() > *end_of_grace_) throw;
    }
  }

  Channel channel_;
  std::optional<Clock::time_point> end_of_grace_;
};

ProcessPool::ProcessPool(int64_t size, Launch launch, Message setup)
    : launch_(std::move(launch)), setup_(std::move(setup)), free_(size) {}

ProcessPool::~ProcessPool() = default;

Message ProcessPool::ask(const Message& request) {
  std::unique_ptr<Process> process = take();
  try {
    if (!process) process = start();
    Message answer = process->ask(request);
    give_back(std::move(process));
    return answer;
  } catch (...) {
    process.reset();
    give_back(nullptr);
    throw;
  }
}

std::unique_ptr<ProcessPool::Process> ProcessPool::take() {
  std::unique_lock lock(mutex_);
  const auto place = line_.emplace(line_.end());
  const auto leave_line = [&] {
    line_.erase(place);
    if (!line_.empty() && !free_.empty()) line_.front().notify_one();
  };
  try {
    wait_interruptibly(*place, lock, [&] { return place == line_.begin() && !free_.empty(); });
  } catch (...) {
    lock.lock();
    leave_line();
    throw;
  }
  std::unique_ptr<Process> process = std::move(free_.back());
  free_.pop_back();
  leave_line();
  return process;
}

void ProcessPool::give_back(std::unique_ptr<Process> process) {
  const std::lock_guard lock(mutex_);
  const auto place = process ? free_.end() : free_.begin();  // those that run are taken first
  free_.insert(place, std::move(process));
  if (!line_.empty()) line_.front().notify_one();
}

std::unique_ptr<ProcessPool::Process> ProcessPool::start() const {
  check_interrupt();
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
    throw ProcessLost(concat("could not start: ", std::generic_category().message(errno)));
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  auto process = std::make_unique<Process>(ends[0]);
  try {
    const Channel theirs(ends[1], nullptr);  // closes our copy
    process->id = launch_(ends[1]);
  } catch (const std::exception& error) {
    throw ProcessLost(concat("could not start: ", error.what()));
  }
  const Message answer = process->ask(setup_);
  if (answer.envelope.find("failure")) throw ProcessLost(concat("could not start: ", answer.envelope.text("failure")));
  return process;
}

// Linux can send a signal in its place, but does so when the thread that started the process ends.
void end_with_parent(int parent) {
  std::thread([parent] {
    while (getppid() == parent) std::this_thread::sleep_for(kInterruptLatency);
    kill(-getpid(), SIGKILL);
  }).detach();
}

}  // namespace tdx
