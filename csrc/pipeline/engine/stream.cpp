#include "pipeline/engine/stream.h"

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

std::string chain(const Stage& stage, const std::string& indent) {
  if (stage.upstreams().size() == 1)
    return concat(chain(stage.upstream(), indent), "\n", indent, ".", stage.description());
  std::string text = indent + stage.description();
  for (const StagePtr& upstream : stage.upstreams()) text += concat("\n", chain(*upstream, indent + "  "));
  return text;
}

std::shared_ptr<Meters> make_meters(const Stage& last) {
  auto meters = std::make_shared<Meters>();
  for (const Stage* stage : stages_of(last)) (*meters)[stage].stage = stage->description();
  return meters;
}

}  // namespace

// The right to move the position.
class Stream::Turn {
 public:
  explicit Turn(Stream& stream) : stream_(stream) {
    auto lock = stream.lock();
    Locks& locks = *stream.locks_;
    if (locks.drawer == std::this_thread::get_id())
      throw RuntimeError("a sampler cannot be moved from inside its own draw");
    const auto is_free = [&] { return locks.drawer == std::thread::id(); };
    if (!is_free()) wait_interruptibly(locks.turn_ended, lock, is_free);
    locks.drawer = std::this_thread::get_id();
  }

  ~Turn() {
    const auto lock = stream_.lock();
    stream_.locks_->drawer = {};
    stream_.locks_->turn_ended.notify_one();
  }

 private:
  Stream& stream_;
};

Stream::Stream(StagePtr last) : last_(std::move(last)), meters_(make_meters(*last_)) {}

Stream::~Stream() { close(); }

std::string Stream::describe(std::string_view class_name) const {
  return concat(class_name, "(\n", chain(*last_, "  "), "\n)");
}

std::unique_lock<std::mutex> Stream::lock() {
  if (generation_ != fork_generation()) {
    // The parent's threads may have been in the middle of anything, so what they could reach is left alone for good.
    generation_ = fork_generation();
    new std::shared_ptr<Run>(std::move(run_));
    std::exchange(locks_, std::make_unique<Locks>()).release();
  }
  return std::unique_lock(locks_->mutex);
}

Settings Stream::settings() {
  std::optional<Checkpoint> restored;
  if (const auto guard = lock(); settings_) {
    return *settings_;
  } else {
    restored = restored_;
  }
  Settings settings;
  for (const Stage* stage : stages_of(*last_)) settings[stage] = stage->setting();
  if (restored) restored->apply(*last_, settings);
  return settings;
}

std::shared_ptr<Run> Stream::current_run() {
  if (const auto guard = lock(); run_) return run_;
  Settings resolved = settings();
  const auto guard = lock();
  settings_ = resolved;
  return run_ = Run::create(last_, epoch_, std::move(resolved), meters_, mark_);
}

template <class Result>
Result Stream::ask_run(Result (Run::*question)()) {
  const std::shared_ptr<Run> run = current_run();
  try {
    return (*run.*question)();
  } catch (...) {
    run->stop();
    const auto guard = lock();
    run_.reset();
    throw;
  }
}

void Stream::move_to(int64_t epoch, Trace mark) {
  auto guard = lock();
  const std::shared_ptr<Run> run = std::move(run_);
  epoch_ = epoch;
  mark_ = std::move(mark);
  guard.unlock();
  if (run) run->close();
}

int64_t Stream::begin_loop() {
  const Turn turn(*this);
  if (!last_->traits().finite) return loops_;
  if (restored_ || mark_.is_empty()) return ++loops_;
  // A loop that counts its steps by len(), as Lightning's does, takes the last element and never asks for another.
  const bool was_completed = !has_only_peeked_ && ask_run(&Run::is_exhausted);
  move_to(epoch_ + was_completed, {});
  return ++loops_;
}

std::optional<std::vector<Item>> Stream::draw(std::optional<int64_t> ticket) {
  const Turn turn(*this);
  const int64_t start = Stopwatch::now();
  if (ticket && *ticket != loops_) {
    throw RuntimeError(
        "a newer loop over this sampler has restarted it; derive a second sampler to run two loops at once");
  }
  std::optional<Element> element = ask_run(&Run::draw);
  if (!element && restored_ && may_roll_over_) {  // the state was saved after the last element
    move_to(epoch_ + 1, {});
    element = ask_run(&Run::draw);
  }
  waited_nanoseconds_ += Stopwatch::now() - start;
  if (const auto guard = lock(); true) {
    restored_.reset();
    has_only_peeked_ = mark_.is_empty();
    if (element) std::swap(mark_, element->mark);
  }
  if (!element) {
    move_to(epoch_ + 1, {});
    return std::nullopt;
  }
  std::vector<Item> items;
  items.reserve(element->works.size());
  for (Work& work : element->works) items.emplace_back(std::move(work.item())).unshare();
  return items;
}

int64_t Stream::length() {
  if (!last_->traits().finite) throw TypeError("an endless sampler has no len(); pass epochs= to permute_sample()");
  Settings resolved = settings();
  // Counting may mean planning a whole epoch, and list() and progress bars ask again and again.
  const int64_t epoch = this->epoch();
  uint64_t key = epoch;
  for (const auto& [stage, setting] : resolved) {
    const Placement placement = setting.placement.value_or(Placement{});
    key = derive(key, setting.seed.value_or(0), placement.rank, placement.world_size);
  }
  if (const auto guard = lock(); counted_ && counted_->first == key) return counted_->second;

  const auto length = Run::create(last_, epoch, std::move(resolved), make_meters(*last_), {})->count();
  if (!length)
    throw TypeError("this sampler has no len(): its count depends on values that only a full pass would show");
  const auto guard = lock();
  counted_ = {key, *length};
  return *length;
}

int64_t Stream::epoch() {
  const auto guard = lock();
  return epoch_;
}

void Stream::set_epoch(int64_t epoch) {
  if (epoch < 0 || epoch > INT32_MAX) throw ValueError("epoch must be from 0 to ", INT32_MAX, ", not ", epoch);
  const Turn turn(*this);
  // A resumed training loop names the epoch that it stopped in, and means what is left of it.
  may_roll_over_ = false;
  if (!restored_ || epoch != epoch_) move_to(epoch, {});
}

Checkpoint Stream::checkpoint() {
  const Settings resolved = settings();
  auto guard = lock();
  const int64_t epoch = epoch_;
  Trace mark = mark_;
  guard.unlock();
  return Checkpoint::take(*last_, resolved, epoch, std::move(mark));
}

void Stream::restore(Checkpoint checkpoint) {
  const Turn turn(*this);
  Settings resolved = settings();
  checkpoint.apply(*last_, resolved);
  move_to(checkpoint.epoch, checkpoint.mark);
  const auto guard = lock();
  may_roll_over_ = !checkpoint.mark.is_empty();
  restored_ = std::move(checkpoint);
  if (settings_) settings_ = std::move(resolved);
}

Stats Stream::stats() { return Stats(*last_, *meters_, waited_nanoseconds_); }

void Stream::close() {
  auto guard = lock();
  std::shared_ptr<Run> run = std::move(run_);
  const bool has_run = settings_.has_value();
  guard.unlock();
  if (run) std::exchange(run, nullptr)->close();
  if (has_run) release_idle_storage();
}

}  // namespace tdx
