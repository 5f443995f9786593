// Groups successive items, without looking at them.
#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

class BatchPlanner final : public Planner {
 public:
  BatchPlanner(const Opening& opening, int64_t size, bool drop_last)
      : Planner(opening), size_(size), drop_last_(drop_last), has_yielded_(!starts_the_epoch()) {}

  std::optional<Element> next() override {
    BatchBuilder batch(std::min<int64_t>(size_, 1024));
    while (batch.size() < size_) {
      check_interrupt();
      std::optional<Element> item = input().next();
      if (!item) break;
      batch.add(std::move(*item));
    }
    if (batch.size() == 0) return std::nullopt;
    if (drop_last_ && batch.size() < size_) {
      meter_.drops += batch.size();
      if (has_yielded_ || stage_.traits.ranks == Ranks::own_pace) return std::nullopt;
      throw PipelineError({stage_.description}, concat("its ", batch.size(), " inputs don't fill one batch"));
    }
    has_yielded_ = true;
    ++meter_.items;
    return batch.finish();
  }

  std::optional<int64_t> count() override {
    const std::optional<int64_t> items = input().count();
    if (!items) return std::nullopt;
    const bool has_partial_batch = !drop_last_ && *items % size_ > 0;
    return *items / size_ + (has_partial_batch ? 1 : 0);
  }

 private:
  Element remake(const Recipe& recipe) const override { return rebuild_batch(recipe); }

  const int64_t size_;
  const bool drop_last_;
  bool has_yielded_;
};

}  // namespace

StagePtr batch(Call call, StagePtr input, int64_t batch_size, bool drop_last) {
  require_positive("batch_size", batch_size);
  return make_stage<BatchPlanner>({call, {input}, input->traits.batching(), {.size_keywords = {"batch_size"}}},
                                  batch_size, drop_last);
}

}  // namespace tdx::stages
