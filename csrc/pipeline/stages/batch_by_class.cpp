// A source of batches that hold so many classes, with so many items each. Classes are dealt from one deck, and each
// class deals its items from a deck of its own. A batch thus follows from its position, which is also its recipe.
#include "item/classes.h"
#include "pipeline/engine/planner.h"
#include "pipeline/stages/stages.h"
#include "support/deal.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

constexpr int64_t kLargestBalancedBatch = 65'536;
// An endless epoch gets more batches than any run will take.
constexpr int64_t kEndlessBatches = int64_t{1} << 40;

struct ClassOptions {
  std::shared_ptr<const Classes> classes;
  int64_t n_classes, per_class, n_batches;
};

class ClassPlanner final : public Planner {
 public:
  struct State {
    int64_t position = 0;
    void fields(auto&& field) { field("position", position); }
  };

  ClassPlanner(const Opening& opening, const ClassOptions& options)
      : Planner(opening),
        options_(options),
        seed_(run_.seed(stage_)),
        state_{at_most(saved<State>().position, options.n_batches)} {}

  std::optional<Element> next() override {
    if (skip(1) == 0) return std::nullopt;
    return batch_at(state_.position - 1);
  }

  int64_t skip(int64_t count) override {
    const int64_t skipped = std::min(count, options_.n_batches - state_.position);
    state_.position += skipped;
    meter_.items += skipped;
    return skipped;
  }

  std::optional<int64_t> count() override { return options_.n_batches; }
  double period() const override { return static_cast<double>(stage_.dataset->size()); }

 private:
  enum Use { kClasses, kItems, kIdentities };

  Element batch_at(int64_t position) const {
    const auto& [classes, n_classes, per_class, n_batches] = options_;
    // The decks go on from epoch to epoch, so that a large class gives all its items before it gives any again.
    const uint64_t turn = static_cast<uint64_t>(run_.epoch()) * n_batches + position;
    const Deck class_deck{classes->size(), derive(seed_, kClasses)};
    const uint64_t identity = derive(seed_, kIdentities, run_.epoch(), position);
    std::vector<int64_t> chosen(n_classes), members(per_class);
    class_deck.deal(turn, chosen);

    std::vector<Work> works;
    works.reserve(n_classes * per_class);
    for (int64_t index = 0; index < n_classes; ++index) {
      const std::span<const int64_t> rows = classes->rows_of(chosen[index]);
      // A class has come once in each earlier pass over the classes.
      const Deck item_deck{std::ssize(rows), derive(seed_, kItems, chosen[index])};
      item_deck.deal(class_deck.pass_of(turn, n_classes, index), members);
      for (const int64_t member : members) {
        Work& work = works.emplace_back(derive(identity, works.size()), meter_, *stage_.dataset, rows[member]);
        work.origin = {.clip = static_cast<uint64_t>(rows[member])};
      }
    }
    return {std::move(works), Saved::of(position)};
  }

  Element remake(const Recipe& recipe) const override {
    return batch_at(at_most(recipe.as<int64_t>(), options_.n_batches - 1));
  }

  Saved save() override { return state_.position == 0 ? Saved() : Saved::of(state_); }

  const ClassOptions& options_;
  const uint64_t seed_;
  State state_;
};

Value fingerprint_classes(const Classes& classes) {
  const std::string known = concat(classes.size(), " classes whose members have the hash ", std::hex, classes.hash());
  return record_of({{"known", known}, {"unknown", None()}});
}

}  // namespace

StagePtr batch_by_class(Call call, DatasetPtr dataset, std::string class_key, int64_t n_classes, int64_t per_class,
                        std::optional<int64_t> seed, std::optional<int64_t> epochs) {
  require_positive("n_classes", n_classes);
  require_positive("per_class", per_class);
  if (epochs) require_positive("epochs", *epochs);
  if (n_classes > kLargestBalancedBatch / per_class)
    throw ValueError("n_classes * per_class must be at most ", kLargestBalancedBatch);
  if (dataset->size() == 0) throw ValueError("cannot sample from an empty dataset");
  const int64_t batches_per_pass = (dataset->size() - 1) / (n_classes * per_class) + 1;
  if (epochs && *epochs > kEndlessBatches / batches_per_pass) throw ValueError("epochs is too large");
  const auto classes = std::make_shared<const Classes>(*dataset, class_key);
  if (classes->size() < n_classes)
    throw ValueError("n_classes is ", n_classes, ", but the dataset has only ", classes->size(), " in '", class_key,
                     "'");

  Traits traits = Traits().reading(*dataset).batching();
  traits.shuffled = true;
  traits.finite = epochs.has_value();
  if (!seed) traits.seeding = Seeding::missed;
  return make_stage<ClassPlanner>(
      {.call = call,
       .traits = traits,
       .fit = {.free_keywords = {"seed"}, .other_data = [classes] { return fingerprint_classes(*classes); }},
       .dataset = dataset,
       .seed = Seed(seed),
       .description = concat(dataset->describe(), ".", call.describe())},
      ClassOptions{classes, n_classes, per_class, epochs ? *epochs * batches_per_pass : kEndlessBatches});
}

}  // namespace tdx::stages
