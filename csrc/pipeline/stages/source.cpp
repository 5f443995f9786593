// Streams of a dataset's items. An item's recipe is its position in the epoch.
#include <numeric>

#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/permutation.h"

namespace tdx::stages {
namespace {

enum class Order { sorted, permuted, with_replacement };

// An endless epoch gets more passes than any run will make.
constexpr int64_t kEndlessPasses = int64_t{1} << 32, kEndlessItems = INT64_MAX / 2;
constexpr int64_t kBlockRows = 64;

class SourcePlanner final : public Planner {
 public:
  struct State {
    int64_t position = 0;
    void fields(auto&& field) { field("position", position); }
  };

  SourcePlanner(const Opening& opening, Order order, std::optional<int64_t> passes)
      : Planner(opening),
        dataset_(*stage_.dataset),
        size_(dataset_.size()),
        end_(passes ? *passes * size_ : kEndlessItems),
        order_(opening.only_counts ? Order::sorted : order),
        seed_(run_.seed(stage_)),
        // Counting passes across epochs makes n epochs of one pass the same stream as one epoch of n.
        first_pass_(run_.epoch() * static_cast<uint64_t>(passes.value_or(kEndlessPasses))),
        state_{at_most(saved<State>().position, end_)} {}

  std::optional<Element> next() override {
    if (state_.position == end_) return std::nullopt;
    ++meter_.items;
    const int64_t position = state_.position++;
    return item_at(position, order_ == Order::permuted ? next_permuted_row(position) : row_at(position));
  }

  int64_t skip(int64_t count) override {
    const int64_t skipped = std::min(count, end_ - state_.position);
    state_.position += skipped;
    meter_.items += skipped;
    return skipped;
  }

  std::optional<int64_t> count() override { return end_; }
  double period() const override { return static_cast<double>(size_); }

 private:
  uint64_t seed_at(int64_t position) const { return derive(seed_, first_pass_ + position / size_); }
  uint64_t identity_at(int64_t position) const { return derive(seed_at(position), position % size_); }

  int64_t row_at(int64_t position) const {
    if (order_ == Order::permuted) return permuted(position % size_, size_, seed_at(position));
    if (order_ == Order::with_replacement) return Random(identity_at(position)).below(size_);
    return position % size_;
  }

  // The same, from a block that is permuted at once while positions follow each other.
  int64_t next_permuted_row(int64_t position) {
    if (const int64_t block_end = block_start_ + std::ssize(block_); position >= block_end) {
      const int64_t place = position % size_;
      block_.resize(position == block_end ? std::min(kBlockRows, size_ - place) : 1);
      std::iota(block_.begin(), block_.end(), place);
      permute(block_, size_, seed_at(position));
      block_start_ = position;
    }
    return block_[position - block_start_];
  }

  Element item_at(int64_t position, int64_t row) const {
    Work work(identity_at(position), meter_, dataset_, row);
    work.origin = {.clip = static_cast<uint64_t>(row),
                   .pass = order_ == Order::with_replacement ? 0 : position / size_};
    return {std::move(work), Saved::of(position)};
  }

  Element remake(const Recipe& recipe) const override {
    const int64_t position = at_most(recipe.as<int64_t>(), end_ - 1);
    return item_at(position, row_at(position));
  }

  Saved save() override { return state_.position == 0 ? Saved() : Saved::of(state_); }

  const Dataset& dataset_;
  const int64_t size_, end_;
  const Order order_;
  const uint64_t seed_, first_pass_;
  State state_;
  std::vector<int64_t> block_;
  int64_t block_start_ = 0;
};

StagePtr source(Call call, DatasetPtr dataset, Order order, std::optional<int64_t> seed,
                std::optional<int64_t> passes) {
  if (dataset->size() == 0) throw ValueError("cannot sample from an empty dataset");
  if (passes && checked_product(*passes, dataset->size()) > kEndlessItems) throw ValueError("epochs is too large");
  Traits traits = Traits().reading(*dataset);
  traits.shuffled = order != Order::sorted;
  traits.finite = passes.has_value();
  if (!seed) traits.seeding = order == Order::sorted ? Seeding::missing : Seeding::missed;
  if (order == Order::with_replacement) traits.epochs = Epochs::differ;
  return make_stage<SourcePlanner>({.call = call,
                                    .traits = traits,
                                    .fit = {.free_keywords = {"seed"}},
                                    .dataset = dataset,
                                    .seed = Seed(seed),
                                    .description = concat(dataset->describe(), ".", call.describe())},
                                   order, passes);
}

}  // namespace

StagePtr sample(Call call, DatasetPtr dataset, std::optional<int64_t> seed) {
  return source(std::move(call), std::move(dataset), Order::with_replacement, seed, std::nullopt);
}

StagePtr permute_sample(Call call, DatasetPtr dataset, std::optional<int64_t> seed, std::optional<int64_t> epochs) {
  if (epochs) require_positive("epochs", *epochs);
  return source(std::move(call), std::move(dataset), Order::permuted, seed, epochs);
}

StagePtr iterate(Call call, DatasetPtr dataset, std::optional<int64_t> seed) {
  return source(std::move(call), std::move(dataset), Order::sorted, seed, 1);
}

}  // namespace tdx::stages
