// What flows between stages: one item, or a batch of them, with the recipe from which its stage can make it again.
#pragma once

#include <variant>

#include "pipeline/engine/saved.h"
#include "pipeline/engine/work.h"

namespace tdx {

class Element {
 public:
  Element(Work item, Recipe how) : recipe(std::move(how)), works_(std::move(item)) {}
  // A batch is never empty.
  Element(std::vector<Work> batch, Recipe how) : recipe(std::move(how)), works_(std::move(batch)) {}
  // Its recipe is its message.
  explicit Element(const PipelineError& failure)
      : Element(Work(failure), Saved::of(Value(std::string(failure.what())))) {}

  std::span<Work> works() {
    if (Work* item = std::get_if<Work>(&works_)) return {item, 1};
    return std::get<std::vector<Work>>(works_);
  }
  Work& work() { return works().front(); }
  std::vector<Work> take_works() {
    if (auto* batch = std::get_if<std::vector<Work>>(&works_)) return std::move(*batch);
    return {std::move_iterator(works().begin()), std::move_iterator(works().end())};
  }

  Recipe recipe;

 private:
  std::variant<Work, std::vector<Work>> works_;
};

// Makes one batch of items. Its recipe is the list of theirs.
class BatchBuilder {
 public:
  explicit BatchBuilder(size_t expected) {
    works_.reserve(expected);
    recipes_.reserve(expected);
  }

  int64_t size() const { return std::ssize(works_); }
  void add(Element item) {
    works_.push_back(std::move(item.work()));
    recipes_.push_back(std::move(item.recipe));
  }
  Element finish() { return {std::move(works_), Saved::of(std::move(recipes_))}; }

 private:
  std::vector<Work> works_;
  std::vector<Recipe> recipes_;
};

}  // namespace tdx
