// Pairs each item with the one before it in its class. A recipe is [the item's, its predecessor's].
#include <unordered_map>

#include "pipeline/engine/inspector.h"
#include "pipeline/engine/ledger.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct Options {
  std::string suffix, class_key, key_key;
};

Item paired(Item item, Item previous, const std::string& suffix) {
  for (Field& field : previous) item.set(field.name + suffix, std::move(field.value));
  return item;
}

class Cache final : public Inspector {
 public:
  Cache(const Stage& stage, const Options& options, Run& run, Pool* pool, const Trace& mark)
      : Inspector(stage, run, pool, mark), options_(options) {
    replay(Ledger::entries(mark[1]), [&](Element& input, size_t) { remember(input); });
  }

 private:
  struct Entry {
    Item item;
    std::string key;
    Trace recipe;
    Ledger::Slot slot;
  };

  // Returns the predecessor, if there is one with another key.
  std::optional<Entry> remember(Element& input) {
    const Item& item = input.work().item();
    const std::string label = item.label(options_.class_key);
    Entry entry{item, item.label(options_.key_key), input.recipe, ledger_.add(input.recipe)};
    const auto [cached, is_first] = latest_.try_emplace(label);
    std::swap(cached->second, entry);
    if (is_first) return std::nullopt;
    ledger_.remove(entry.slot);
    return entry.key == cached->second.key ? std::nullopt : std::optional(std::move(entry));
  }

  void accept(Element& input) override {
    std::optional<Entry> previous = remember(input);
    if (!previous) return drop();
    Item item = paired(std::move(input.work().item()), std::move(previous->item), options_.suffix);
    push(Element::of(Work(input.work().identity(), std::move(item)), Trace::of(input.recipe, previous->recipe)));
  }

  Trace save() override { return ledger_.snapshot(); }

  const Options& options_;
  std::unordered_map<std::string, Entry> latest_;
  Ledger ledger_;
};

class RotaryCache final : public InspectingStage {
 public:
  RotaryCache(const Call& call, StagePtr upstream, Options options)
      : InspectingStage(call.describe(), std::move(upstream)), options_(std::move(options)) {
    declare_uneven();
    for (const std::string& field : this->upstream().traits().rate_fields)
      traits_.rate_fields.insert(field + options_.suffix);
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Cache>(*this, options_, run, pool, mark);
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override {
    std::vector<Work> pair = regather(upstream(), run, Trace::of(recipe[0], recipe[1])).works;
    return Element::of(combine(std::move(pair), run.meter(*this),
                               [this](std::vector<Item>& items) {
                                 return paired(std::move(items[0]), std::move(items[1]), options_.suffix);
                               }),
                       recipe);
  }

  Options options_;
};

}  // namespace

StagePtr rotary_cache(StagePtr upstream, std::string cache_suffix, std::string class_key, std::string key_key) {
  if (cache_suffix.empty())
    throw ValueError("cache_suffix must not be empty, or the cached fields would replace the item's own");
  const Call call =
      Call("rotary_cache").with("cache_suffix", cache_suffix).with("class_key", class_key).with("key_key", key_key);
  return std::make_shared<RotaryCache>(call, std::move(upstream), Options{cache_suffix, class_key, key_key});
}

}  // namespace tdx::stages
