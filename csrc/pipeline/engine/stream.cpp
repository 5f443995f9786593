#include "pipeline/engine/stream.h"

#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

std::string chain(const Stage& stage, const std::string& indent) {
  if (stage.inputs.size() == 1)
    return concat(chain(*stage.inputs.front(), indent), "\n", indent, ".", stage.description);
  std::string text = indent + stage.description;
  for (const StagePtr& input : stage.inputs) text += concat("\n", chain(*input, indent + "  "));
  return text;
}

std::shared_ptr<Meters> make_meters(const Stage& last) {
  auto meters = std::make_shared<Meters>();
  for (const Stage* stage : stages_of(last)) (*meters)[stage].stage = stage->description;
  return meters;
}

// Their processes start only when they are first used.
Proxies make_proxies(const Stage& last) {
  Proxies proxies;
  for (const Stage* stage : stages_of(last)) {
    if (stage->make_proxy) proxies[stage] = stage->make_proxy();
  }
  return proxies;
}

void require_valid_epoch(int64_t epoch) {
  if (epoch < 0 || epoch > INT32_MAX) throw ValueError("epoch must be from 0 to ", INT32_MAX, ", not ", epoch);
}

}  // namespace

// The right to move the position.
class Stream::Turn {
 public:
  explicit Turn(Stream& stream) : stream_(stream) {
    auto lock = stream.lock();
    Locks& locks = *stream.locks_;
    if (locks.drawer == std::this_thread::get_id() || is_working_for(*stream.meters_))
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

Stream::Stream(StagePtr last, StagePtr runnable)
    : last_(std::move(last)),
      runnable_(std::move(runnable)),
      meters_(make_meters(*runnable_)),
      proxies_(make_proxies(*last_)),
      start_(last_->n_states),
      position_(start_) {}

Stream::~Stream() { close(); }

std::string Stream::describe(std::string_view class_name) const {
  return concat(class_name, "(\n", chain(*last_, "  "), "\n)");
}

std::unique_lock<std::mutex> Stream::lock() {
  if (generation_ != fork_generation()) {
    // The parent's threads may have been in the middle of anything, so what they could reach is left alone for good.
    generation_ = fork_generation();
    new std::shared_ptr<Run>(std::move(run_));
    new Proxies(std::exchange(proxies_, make_proxies(*last_)));
    std::exchange(locks_, std::make_unique<Locks>()).release();
  }
  return std::unique_lock(locks_->mutex);
}

Settings Stream::current_settings() const {
  Settings settings;
  for (const Stage* stage : stages_of(*last_)) {
    if (stage->seed) settings.seeds[stage] = stage->seed->value;
    if (stage->placement) settings.placements[stage] = stage->placement();
  }
  return settings;
}

Settings Stream::settings() {
  auto guard = lock();
  if (has_drawn_) return *settings_;
  const std::optional<Settings> restored = settings_;
  guard.unlock();
  Settings settings = current_settings();
  if (restored) settings.seeds = restored->seeds;
  return settings;
}

// Fixes the settings for good.
void Stream::settle() {
  const Settings settled = settings();
  if (resume_ && settled.placements != settings_->placements) {
    const Checkpoint checkpoint = resume_(settled);
    if (arrival_ != Arrival::epoch_start) move_to(checkpoint.epoch, checkpoint.position, arrival_);
  }
  resume_ = nullptr;
  const auto guard = lock();
  settings_ = settled;
  has_drawn_ = true;
}

Proxies Stream::proxies() {
  const auto guard = lock();
  return proxies_;
}

std::shared_ptr<Run> Stream::current_run() {
  if (const auto guard = lock(); run_) return run_;
  if (!has_drawn_) settle();
  std::shared_ptr<Run> run = Run::create(runnable_, {epoch_, position_, *settings_}, meters_, proxies(), Purpose::draw);
  const auto guard = lock();
  return run_ = std::move(run);
}

void Stream::check_caller() {
  host->check_draw({.is_first = checked_generation_ != fork_generation(),
                    .is_inherited = fork_generation() != birth_generation_,
                    .is_restored = was_ever_restored_,
                    .is_shuffled = last_->traits.shuffled,
                    .is_distributed = last_->traits.is_distributed()});
  checked_generation_ = fork_generation();
}

Planned Stream::draw_from_run() {
  const std::shared_ptr<Run> run = current_run();
  try {
    return run->draw();
  } catch (...) {
    run->stop();
    const auto guard = lock();
    run_.reset();
    throw;
  }
}

void Stream::drop_run() {
  auto guard = lock();
  const std::shared_ptr<Run> run = std::move(run_);
  guard.unlock();
  if (run) run->close();
}

void Stream::move_to(int64_t epoch, Position position, Arrival arrival) {
  drop_run();
  const auto guard = lock();
  epoch_ = epoch;
  start_ = position_ = std::move(position);
  arrival_ = arrival;
  phase_ = Phase::untouched;
}

void Stream::move_to(const Checkpoint& checkpoint) {
  Arrival arrival = checkpoint.may_roll_over ? Arrival::restored : Arrival::restored_to_finish;
  if (checkpoint.is_at_epoch_start()) arrival = Arrival::epoch_start;
  move_to(checkpoint.epoch, checkpoint.position, arrival);
}

Stream::Loop Stream::begin_loop() {
  const Turn turn(*this);
  if (phase_ == Phase::named) move_to(epoch_, start_, arrival_);
  if (last_->traits.finite) {
    if (phase_ == Phase::peeked) move_to(epoch_, start_, arrival_);
    if (phase_ == Phase::sampled) move_to_epoch(epoch_);
    if (phase_ == Phase::looped) move_to_epoch(epoch_ + 1);
    ++loops_;
  }
  const auto guard = lock();
  loop_start_ = place();
  return {loops_};
}

std::optional<std::vector<Item>> Stream::draw(Loop* loop) {
  const Turn turn(*this);
  const int64_t start = Stopwatch::now();
  if (loop && loop->has_ended) return std::nullopt;
  if (loop && loop->number != loops_) {
    throw RuntimeError(
        "a newer loop over this sampler has restarted it; derive a second sampler to run two loops at once");
  }
  if ((loop && loop->taken == 0) || checked_generation_ != fork_generation()) check_caller();
  if (phase_ == Phase::named && !(loop && loop->taken == 1)) move_to(epoch_, start_, arrival_);
  Planned drawn = draw_from_run();
  if (!drawn.element && phase_ == Phase::untouched && arrival_ == Arrival::restored) {
    move_to_epoch(epoch_ + 1);
    drawn = draw_from_run();
  }
  waited_nanoseconds_ += Stopwatch::now() - start;
  if (!drawn.element) {
    move_to_epoch(epoch_ + 1);
    if (loop) loop->has_ended = true;
    return std::nullopt;
  }

  auto guard = lock();
  if (loop && ++loop->taken > 1) {
    phase_ = Phase::looped;
  } else if (phase_ != Phase::looped) {
    phase_ = phase_ == Phase::untouched ? Phase::peeked : Phase::sampled;
  }
  std::swap(position_, drawn.position);
  guard.unlock();

  std::vector<Item> items;
  items.reserve(drawn.element->works().size());
  for (Work& work : drawn.element->works()) items.emplace_back(std::move(work.item())).unshare();
  return items;
}

int64_t Stream::length() {
  if (!last_->traits.finite) throw TypeError("an endless sampler has no len(); pass epochs= to permute_sample()");
  const Checkpoint start{epoch(), Position(last_->n_states), settings()};
  // Counting may mean planning a whole epoch, and list() and progress bars ask again and again.
  uint64_t key = 0;
  for (const auto& [stage, placement] : start.settings.placements)
    key = derive(key, placement.rank, placement.world_size);
  if (last_->traits.epochs == Epochs::differ) {
    key = derive(key, start.epoch);
    for (const auto& [stage, seed] : start.settings.seeds) key = derive(key, seed);
  }
  if (const auto guard = lock(); counted_ && counted_->first == key) return counted_->second;

  const std::optional<int64_t> length =
      Run::create(last_, start, make_meters(*last_), proxies(), Purpose::count)->count();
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
  require_valid_epoch(epoch);
  const Turn turn(*this);
  if (epoch != epoch_ || phase_ > Phase::named) move_to_epoch(epoch);
  const auto guard = lock();
  ++n_moves_;
  if (phase_ == Phase::peeked) phase_ = Phase::named;
  // A resumed training loop names the epoch that it stopped in, and means what is left of it.
  if (arrival_ == Arrival::restored) arrival_ = Arrival::restored_to_finish;
}

Value Stream::stages() {
  if (const auto guard = lock(); stages_) return *stages_;
  Value described = describe_stages(*last_);
  const auto guard = lock();
  return *(stages_ = std::move(described));
}

Checkpoint Stream::place() const {
  const bool is_at_start = phase_ == Phase::untouched || phase_ == Phase::named;
  return {.epoch = epoch_,
          .position = is_at_start ? start_ : position_,
          .may_roll_over = !(is_at_start && arrival_ == Arrival::restored_to_finish),
          .n_moves = n_moves_};
}

Checkpoint Stream::checkpoint() {
  Settings current = settings();
  const auto guard = lock();
  Checkpoint checkpoint = place();
  // A restored position goes with the ranks that it was fitted to, even if a process group has started since.
  checkpoint.settings = arrival_ == Arrival::epoch_start ? std::move(current) : *settings_;
  return checkpoint;
}

Checkpoint Stream::checkpoint_at_loop_start() {
  Checkpoint now = checkpoint();
  const auto guard = lock();
  if (loop_start_.position.empty()) return now;
  Checkpoint then = loop_start_;
  then.settings = std::move(now.settings);
  return then;
}

void Stream::restore(Resume resume) {
  const Turn turn(*this);
  const Checkpoint checkpoint = resume(settings());
  require_valid_epoch(checkpoint.epoch);
  Run::create(last_, checkpoint, meters_, proxies(), Purpose::draw);  // its planners check their states
  {
    const auto guard = lock();
    settings_ = checkpoint.settings;
    ++n_moves_;
  }
  move_to(checkpoint);
  was_ever_restored_ = true;
  if (!has_drawn_) resume_ = std::move(resume);
}

void Stream::return_to(const Checkpoint& checkpoint) {
  const Turn turn(*this);
  move_to(checkpoint);
}

Stats Stream::stats() { return Stats(*last_, *meters_, waited_nanoseconds_); }

void Stream::close() {
  drop_run();
  Proxies proxies = make_proxies(*last_);
  auto guard = lock();
  if (!has_drawn_) return;
  std::swap(proxies_, proxies);
  guard.unlock();
  release_idle_storage();
}

}  // namespace tdx
