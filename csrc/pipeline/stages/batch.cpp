// Grouping items into batches by count, and taking batches apart again. Neither looks at values.
#include "pipeline/engine/inspector.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/interrupt.h"

namespace tdx::stages {
namespace {

class Batch final : public Stage {
 public:
  Batch(StagePtr upstream, int64_t size, bool drop_last)
      : Stage(Call("batch").with("batch_size", size).with("drop_last", drop_last, false).describe(),
              {std::move(upstream)}),
        size_(size),
        drop_last_(drop_last) {
    traits_.batched = traits_.bulky = true;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return make_planner([this, input = upstream().open(run, pool, mark), &meter = run.meter(*this),
                         has_yielded = !mark.is_empty()]() mutable -> std::optional<Element> {
      std::vector<Element> elements;
      elements.reserve(std::min<int64_t>(size_, 1024));
      while (std::ssize(elements) < size_) {
        check_interrupt();
        std::optional<Element> element = input->next();
        if (!element) break;
        elements.push_back(std::move(*element));
      }
      if (elements.empty()) return std::nullopt;
      if (drop_last_ && std::ssize(elements) < size_) {
        meter.drops += std::ssize(elements);
        if (has_yielded || traits_.rank_bound) return std::nullopt;
        throw PipelineError({description()}, concat("its ", elements.size(), " inputs don't fill one batch"));
      }
      has_yielded = true;
      ++meter.items;
      return gather(std::move(elements));
    });
  }

  std::optional<int64_t> length(Run& run) const override {
    const std::optional<int64_t> items = upstream().length(run);
    if (!items) return std::nullopt;
    return *items / size_ + (!drop_last_ && *items % size_ > 0);
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override { return regather(upstream(), run, recipe); }

  int64_t size_;
  bool drop_last_;
};

// A recipe is [the batch's, an index]. A mark is [the upstream's, what remains of the batch].
class Flatten final : public Stage {
 public:
  explicit Flatten(StagePtr upstream) : Stage("flatten()", {std::move(upstream)}) {
    declare_uneven();
    traits_.batched = traits_.bulky = false;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    Element batch = mark[1].is_empty() ? Element() : upstream().rebuild(run, mark[1][0]);
    batch.mark = mark[0];
    batch.pass = mark[1][2].number();
    batch.period = mark[1][3].number();
    const int64_t index = batch.works.empty() ? 0 : index_in(batch, mark[1]);
    return make_planner([input = upstream().open(run, pool, mark[0]), &meter = run.meter(*this),
                         batch = std::move(batch), index = index]() mutable -> std::optional<Element> {
      if (index == std::ssize(batch.works)) {
        std::optional<Element> next = input->next();
        if (!next) return std::nullopt;
        batch = std::move(*next);
        index = 0;
      }
      Element item = Element::of(std::move(batch.works[index]), Trace::of(batch.recipe, index));
      const bool is_last = ++index == std::ssize(batch.works);
      item.mark = Trace::of(batch.mark, is_last ? Trace() : Trace::of(batch.recipe, index, batch.pass, batch.period));
      item.pass = batch.pass;
      item.period = batch.period;
      ++meter.items;
      return item;
    });
  }

  std::optional<int64_t> length(Run& run) const override { return count_by_planning(run); }

 private:
  // A batch that cannot be made again has shrunk to its failure.
  static int64_t index_in(Element& batch, const Trace& recipe) {
    return batch.works.size() == 1 && batch.work().failure() ? 0 : recipe[1].number(std::ssize(batch.works) - 1);
  }

  Element follow(Run& run, const Trace& recipe) const override {
    Element batch = upstream().rebuild(run, recipe[0]);
    return Element::of(std::move(batch.works[index_in(batch, recipe)]), recipe);
  }
};

}  // namespace

StagePtr batch(StagePtr upstream, int64_t batch_size, bool drop_last) {
  require_positive("batch_size", batch_size);
  return std::make_shared<Batch>(std::move(upstream), batch_size, drop_last);
}

StagePtr flatten(StagePtr upstream) { return std::make_shared<Flatten>(std::move(upstream)); }

}  // namespace tdx::stages
