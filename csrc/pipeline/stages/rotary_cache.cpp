// Pairs each item with the one before it in its class.
#include <unordered_map>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct PairingOptions {
  std::string suffix, class_key, key_key;

  Item paired(Item item, Item previous) const {
    for (Field& field : previous) item.set(field.name + suffix, std::move(field.value));
    return item;
  }
};

struct Pair {
  Recipe item, previous;

  void fields(auto&& field) {
    field("item", item);
    field("previous", previous);
  }
};

class RotaryCachePlanner final : public BufferingPlanner {
 public:
  RotaryCachePlanner(const Opening& opening, const PairingOptions& options)
      : BufferingPlanner(opening), options_(options) {}

 private:
  // Returns the predecessor, if there is one with another key.
  std::optional<Element> remember(Element& input) {
    const Item& item = input.work().item();
    const std::string key = item.label(options_.key_key);
    const auto [latest, is_first] = latest_.try_emplace(item.label(options_.class_key));
    std::optional<Element> previous;
    if (!is_first) previous = buffer_.release(latest->second);
    latest->second = buffer_.hold({Work(input.work().identity, item), input.recipe});
    if (previous && previous->work().item().label(options_.key_key) == key) return std::nullopt;
    return previous;
  }

  std::optional<Element> accept(Element& input) override {
    std::optional<Element> previous = remember(input);
    if (!previous) {
      ++meter_.drops;
      return std::nullopt;
    }
    Item& item = input.work().item();
    item = options_.paired(std::move(item), std::move(previous->work().item()));
    input.recipe = Saved::of(Pair{input.recipe, previous->recipe});
    return std::move(input);
  }

  void restore(Element& input, int64_t) override { remember(input); }

  Element remake(const Recipe& recipe) const override {
    const auto pair = recipe.as<Pair>();
    std::vector<Work> parts = rebuild_batch(Saved::of(std::vector{pair.item, pair.previous})).take_works();
    const auto join = [&options = options_](std::vector<Item>& items) {
      return options.paired(std::move(items.front()), std::move(items.back()));
    };
    return {combine(std::move(parts), meter_, join), recipe};
  }

  const PairingOptions& options_;
  std::unordered_map<std::string, Buffer::Ticket> latest_;
};

}  // namespace

StagePtr rotary_cache(Call call, StagePtr input, std::string cache_suffix, std::string class_key, std::string key_key) {
  if (cache_suffix.empty())
    throw ValueError("cache_suffix must not be empty, or the cached fields would replace the item's own");
  Traits traits = input->traits.buffering(call);
  for (const std::string& suffix : input->traits.suffixes) traits.suffixes.insert(suffix + cache_suffix);
  return make_stage<RotaryCachePlanner>({call, {input}, traits}, PairingOptions{cache_suffix, class_key, key_key});
}

}  // namespace tdx::stages
