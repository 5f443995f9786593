// Takes batches apart, without looking at their items. A held batch's progress is the items that it has given.
#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"

namespace tdx::stages {
namespace {

struct ItemOfBatch {
  Recipe batch;
  int64_t index = 0;

  void fields(auto&& field) {
    field("batch", batch);
    field("index", index);
  }
};

// A batch that cannot be made again has shrunk to its failure.
int64_t checked_index(Element& batch, int64_t index) {
  if (batch.works().size() == 1 && batch.work().failure()) return 0;
  return at_most(index, std::ssize(batch.works()) - 1);
}

Element item_of(Element& batch, int64_t index) {
  return {std::move(batch.works()[index]), Saved::of(ItemOfBatch{batch.recipe, index})};
}

class FlattenPlanner final : public BufferingPlanner {
 public:
  explicit FlattenPlanner(const Opening& opening) : BufferingPlanner(opening, {}) {}

 private:
  std::optional<Element> accept(Element& batch) override {
    restore(batch, 0);
    return std::nullopt;
  }

  void restore(Element& batch, int64_t given) override {
    given = checked_index(batch, given);
    batches_.push_back(buffer_.hold(std::move(batch), given));
  }

  std::optional<Element> emit() override {
    if (batches_.empty()) return std::nullopt;
    const Buffer::Ticket batch = batches_.front();
    const int64_t index = buffer_.progress(batch);
    Element item = item_of(buffer_[batch], index);
    if (index + 1 < std::ssize(buffer_[batch].works())) {
      buffer_.set_progress(batch, index + 1);
    } else {
      buffer_.release(batch);
      batches_.pop_front();
    }
    return item;
  }

  Element remake(const Recipe& recipe) const override {
    const auto item = recipe.as<ItemOfBatch>();
    Element batch = input().rebuild(item.batch);
    return item_of(batch, checked_index(batch, item.index));
  }

  std::deque<Buffer::Ticket> batches_;  // several only after a restore on fewer ranks
};

}  // namespace

StagePtr flatten(Call call, StagePtr input) {
  Traits traits = input->traits.uneven(call);
  traits.grouping = Grouping::item;
  return make_stage<FlattenPlanner>({call, {input}, traits});
}

}  // namespace tdx::stages
