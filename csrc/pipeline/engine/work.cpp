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

Work::Work(uint64_t identity, Item item) : identity_(identity), item_(std::move(item)), key_(item_.key()) {}

Work::Work(uint64_t identity, Meter& maker, std::function<Item()> make)
    : identity_(identity), stage_(&maker), make_(std::move(make)) {}

Work::Work(PipelineError failure) : failure_(std::make_shared<const PipelineError>(std::move(failure))) {}

void Work::then(const Transform& transform, Meter& meter, uint64_t salt) {
  steps_.push_back({&transform, nullptr, &meter, transform.is_random() ? derive(identity_, salt) : 0});
}

void Work::then_test(const ItemPredicate& predicate, Meter& meter) {
  steps_.push_back({nullptr, &predicate, &meter, 0});
}

Item& Work::item() {
  if (failure_) throw *failure_;
  return item_;
}

bool Work::awaits_python() const {
  return is_pending() && !make_ && steps_[next_step_].transform && steps_[next_step_].transform->is_python();
}

void Work::advance(bool python) {
  check_interrupt();
  try {
    if (make_) {
      const Stopwatch stopwatch(stage_->nanoseconds);
      item_ = std::exchange(make_, nullptr)();
      key_ = item_.key();
    }
    while (is_pending() && awaits_python() == python) {
      const Step& step = steps_[next_step_++];
      stage_ = step.meter;
      const Stopwatch stopwatch(step.meter->nanoseconds);
      if (step.predicate) {
        passed_test_ = (*step.predicate)(item_);
      } else {
        step.transform->apply(item_, step.seed);
        ++step.meter->items;
      }
    }
    if (awaits_python()) item_.unshare();  // here, where the GIL is not held
  } catch (const std::exception&) {
    failure_ = std::make_shared<const PipelineError>(stage_ ? blame(*stage_) : tdx::blame("map", key_, item_));
    item_ = {};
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
      bytes += tensor_bytes(work.item_);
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
  evaluate({&work_, 1});
  return work_.item();
}

Work combine(std::vector<Work> parts, Meter& maker, std::function<Item(std::vector<Item>&)> join) {
  const uint64_t identity = parts.front().identity();
  return Work(identity, maker, [parts = std::move(parts), join = std::move(join)]() mutable {
    evaluate(parts);
    std::vector<Item> items;
    items.reserve(parts.size());
    for (Work& part : parts) items.push_back(std::move(part.item()));
    return join(items);
  });
}

Element Element::of(Work work, Trace recipe) {
  Element element{.recipe = std::move(recipe)};
  element.works.push_back(std::move(work));
  return element;
}

Element Element::failed(PipelineError failure) {
  Trace recipe(std::string(failure.what()));
  return of(Work(std::move(failure)), std::move(recipe));
}

}  // namespace tdx
