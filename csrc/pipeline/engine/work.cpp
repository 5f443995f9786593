#include "pipeline/engine/work.h"

#include "pipeline/host.h"
#include "support/interrupt.h"

namespace tdx {
namespace {

// Python transforms take their turns in groups, since each hand-over of the GIL can cost milliseconds while a training
// loop runs. A group ends before its tensors outgrow the cache.
constexpr int64_t kGroupBytes = 4 << 20;

int64_t tensor_bytes(const Item& item) {
  int64_t bytes = 0;
  for (const Field& field : item) {
    if (const auto* tensor = std::get_if<LazyTensor>(&field.value)) bytes += tensor->stored().nbytes();
  }
  return bytes;
}

}  // namespace

Work::Work(uint64_t identity, Item item) : identity(identity), origin{identity} {
  progress().key = item.key();
  progress().item = std::move(item);
}

Work::Work(uint64_t identity, Meter& maker, std::function<Item()> make)
    : identity(identity), origin{identity}, meter_(&maker) {
  progress().make = std::move(make);
}

Work::Work(PipelineError failure) : identity(0), origin{0} { progress().failure = std::move(failure); }

Work::Progress& Work::progress() {
  if (progress_) return *progress_;
  progress_ = std::make_unique<Progress>();
  if (dataset_) progress_->make = [dataset = dataset_, row = row_] { return dataset->keyed(row); };
  return *progress_;
}

void Work::then(const Transform& transform, Meter& meter, uint64_t salt) {
  progress().steps.push_back({&transform, nullptr, &meter, transform.traits().random ? derive(identity, salt) : 0});
}

void Work::then_test(const ItemPredicate& predicate, Meter& meter) {
  progress().steps.push_back({nullptr, &predicate, &meter, 0});
}

Item& Work::item() {
  evaluate({this, 1});
  if (progress_->failure) throw *progress_->failure;
  return progress_->item;
}

bool Work::passed_test() {
  item();
  return progress_->passed_test;
}

std::optional<Value> Work::peek(const std::string& field) const {
  if (progress_ || !dataset_->lineage().transforms.empty() || field == "key") return std::nullopt;
  return dataset_->stored_field(row_, field);
}

double Work::length(const std::string& field) {
  const std::optional<Value> value = peek(field);
  const std::optional<double> length = value ? length_of(*value) : std::nullopt;
  return length ? *length : item().length(field);
}

bool Work::passes(const ItemPredicate& predicate) {
  const std::optional<std::string>& field = predicate.traits().only_input;
  const std::optional<Value> value = field ? peek(*field) : std::nullopt;
  return value ? predicate(Item{{*field, *value}}) : predicate(item());
}

PipelineError Work::blame(const Meter& stage) {
  if (!progress_) evaluate({this, 1});  // for the key and the path
  return tdx::blame(stage.stage, progress_->key, progress_->item);
}

bool Work::is_pending() const {
  if (!progress_) return true;
  return !progress_->failure && (progress_->make || progress_->next_step < progress_->steps.size());
}

bool Work::awaits_python() const {
  if (!progress_ || progress_->make || !is_pending()) return false;
  const Transform* next = progress_->steps[progress_->next_step].transform;
  return next && next->traits().python;
}

void Work::advance(bool python) {
  check_interrupt();
  auto& [make, steps, next_step, item, key, failure, passed_test] = progress();
  try {
    if (make) {
      const Stopwatch stopwatch(meter_->nanoseconds);
      item = std::exchange(make, nullptr)();
      key = item.key();
    }
    while (is_pending() && awaits_python() == python) {
      const Step& step = steps[next_step++];
      meter_ = step.meter;
      const Stopwatch stopwatch(meter_->nanoseconds);
      if (step.predicate) {
        passed_test = (*step.predicate)(item);
      } else {
        step.transform->apply(item, step.seed);
        ++meter_->items;
      }
    }
    if (awaits_python()) item.unshare();  // here, where the GIL is not held
  } catch (const std::exception&) {
    failure = tdx::blame(meter_ ? meter_->stage : "map", key, item);
    item = {};
  }
}

void evaluate(std::span<Work> works) {
  while (!works.empty()) {
    size_t count = 0;
    bool needs_python = false;
    for (int64_t bytes = 0; count < works.size() && bytes < kGroupBytes; ++count) {
      Work& work = works[count];
      if (work.is_pending()) work.advance(false);
      if (!work.awaits_python()) continue;
      needs_python = true;
      bytes += tensor_bytes(work.progress_->item);
    }
    if (!needs_python) return;
    host->with_interpreter([&] {
      for (Work& work : works.first(count)) {
        if (work.awaits_python()) work.advance(true);
      }
    });
    while (!works.empty() && !works.front().is_pending()) works = works.subspan(1);
  }
}

const Item& SharedWork::item() {
  const std::lock_guard lock(mutex_);
  if (abort_) std::rethrow_exception(abort_);
  try {
    return work_.item();
  } catch (const Abort&) {
    abort_ = std::current_exception();
    throw;
  }
}

Work combine(std::vector<Work> parts, Meter& maker, std::function<Item(std::vector<Item>&)> join) {
  const auto shared = std::make_shared<std::vector<Work>>(std::move(parts));  // a std::function must be copyable
  Work combined(shared->front().identity, maker, [shared, join = std::move(join)] {
    evaluate(*shared);
    std::vector<Item> items;
    items.reserve(shared->size());
    for (Work& part : *shared) items.push_back(std::move(part.item()));
    return join(items);
  });
  combined.origin = shared->front().origin;
  return combined;
}

}  // namespace tdx
