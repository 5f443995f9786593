// Turns a stream of shard paths into a stream of the shards' items. Shards open on threads of this stage's own, so
// that a slow download holds up no worker. A recipe is [the shard's, a position in its visit].
#include "pipeline/engine/inspector.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMaxOpenShards = 256, kMostOpeningThreads = 4;

struct Options {
  std::vector<std::string> path_keys;
  std::string id_key;
  std::optional<int64_t> samples;
  int64_t open_shards;
};

// Replaces an item that names shards with the fields "id" and "shard".
TransformPtr shard_opener(const Options& options) {
  return make_transform(Call("sample_shard"), [options](Item& item) {
    const Value id = item.at(options.id_key);
    DatasetPtr shard;
    for (const std::string& key : options.path_keys) {
      const DatasetPtr part = host->open_shard(item.path(key));
      shard = shard ? zip_datasets(shard, part) : part;
      if (shard->size() == 0) {
        throw ValueError("the shard ", item.path(key),
                         part->size() == 0 ? " is empty" : " shares no key with those before it");
      }
    }
    item = {{"id", id}, {"shard", shard}};
  });
}

const Dataset& shard_of(const Item& opened) {
  return static_cast<const Dataset&>(*std::get<ObjectPtr>(opened.at("shard")));
}

// A visit that is longer than the shard goes through a new permutation each time.
Item item_of(const Item& opened, uint64_t seed, int64_t position, const std::string& id_key) {
  const Dataset& shard = shard_of(opened);
  Item item = shard.keyed(permuted(position % shard.size(), shard.size(), derive(~seed, position / shard.size())));
  item.set(id_key, opened.at("id"));
  return item;
}

class SampleShard final : public Stage {
 public:
  SampleShard(const Call& call, StagePtr upstream, Options options)
      : Stage(call.describe(), {std::move(upstream)}),
        options_(std::move(options)),
        opener_(shard_opener(options_)),
        salt_(declare_random()) {
    if (!options_.samples) declare_uneven();
    traits_.costly = false;
    traits_.planning_decodes = true;
  }

  PlannerPtr open(Run& run, Pool*, const Trace& mark) const override {
    Pool& pool = run.start_pool(std::min(options_.open_shards, kMostOpeningThreads));
    auto opening = make_planner([this, input = upstream().open(run, nullptr, mark[0]), &meter = run.meter(*this)] {
      std::optional<Element> element = input->next();
      if (element) element->work().then(*opener_, meter);
      return element;
    });
    return std::make_unique<Visits>(*this, run, mark, Window(std::move(opening), &pool, options_.open_shards, false));
  }

  std::optional<int64_t> length(Run& run) const override {
    const std::optional<int64_t> shards = options_.samples ? upstream().length(run) : std::nullopt;
    return shards ? std::optional(checked_product(*shards, *options_.samples)) : std::nullopt;
  }

 private:
  // Takes one item from each open shard in turn. It saves [their visits in that order, each as the recipe of its next
  // item; the size of the largest shard so far].
  class Visits final : public Inspector {
   public:
    Visits(const SampleShard& stage, Run& run, const Trace& mark, Window window)
        : Inspector(stage, run, mark, std::move(window)), sampling_(stage), largest_(mark[1][1].number()) {
      for (const Trace& recipe : mark[1][0].list()) {
        Element shard = stage.reopened(run, recipe[0]);
        evaluate(shard.works);
        begin(shard, recipe[1].number());
      }
    }

   private:
    struct Visit {
      std::shared_ptr<SharedWork> shard;
      Trace recipe;
      int64_t position, end;
    };

    void accept(Element& input) override { begin(input, 0); }

    void begin(Element& shard, int64_t position) {
      const std::optional<int64_t> samples = sampling_.options_.samples;
      // A shard that fails is one error, unless ranks must stay in step. Then each item that it owes is one.
      const int64_t size = shard.work().failure() ? 1 : shard_of(shard.work().item()).size();
      const bool owes_samples = samples && (!shard.work().failure() || stage_.traits().even);
      visits_.push_back({std::make_shared<SharedWork>(std::move(shard.work())), shard.recipe, position,
                         owes_samples ? *samples : size});
      largest_ = std::max(largest_, size);
    }

    std::optional<Element> emit() override {
      if (visits_.empty() || (std::ssize(visits_) < sampling_.options_.open_shards && !ended())) return std::nullopt;
      Visit visit = std::move(visits_.front());
      visits_.pop_front();
      Element element = sampling_.item_at(visit.shard, visit.recipe, visit.position, meter_);
      if (++visit.position < visit.end) visits_.push_back(std::move(visit));
      return element;
    }

    Trace save() override {
      std::vector<Trace> visits;
      for (const Visit& visit : visits_) visits.push_back(Trace::of(visit.recipe, visit.position));
      return Trace::of(Trace(std::move(visits)), largest_);
    }

    int64_t fan_out() const override { return largest_; }

    const SampleShard& sampling_;
    std::deque<Visit> visits_;
    int64_t largest_;
  };

  Element reopened(Run& run, const Trace& recipe) const {
    Element shard = upstream().rebuild(run, recipe);
    shard.work().then(*opener_, run.meter(*this));
    return shard;
  }

  Element item_at(const std::shared_ptr<SharedWork>& shard, Trace shard_recipe, int64_t position, Meter& meter) const {
    const uint64_t seed = derive(shard->identity(), salt_);
    Work work(derive(seed, position), meter,
              [=, this] { return item_of(shard->item(), seed, position, options_.id_key); });
    return Element::of(std::move(work), Trace::of(std::move(shard_recipe), position));
  }

  // A buffer downstream holds many items of few shards, and each shard opens once for all of them.
  Element follow(Run& run, const Trace& recipe) const override {
    const uint64_t key = derive(recipe[0].hash(), reinterpret_cast<uintptr_t>(this));
    return item_at(run.share(key, std::move(reopened(run, recipe[0]).work())), recipe[0], recipe[1].number(),
                   run.meter(*this));
  }

  Options options_;
  TransformPtr opener_;
  uint64_t salt_;
};

}  // namespace

StagePtr sample_shard(StagePtr upstream, std::variant<std::string, std::vector<std::string>> shard_path_keys,
                      std::string shard_id_key, std::optional<int64_t> samples_per_shard, int64_t open_shards) {
  const auto* single = std::get_if<std::string>(&shard_path_keys);
  Options options{single ? std::vector{*single} : std::get<1>(shard_path_keys), shard_id_key, samples_per_shard,
                  open_shards};
  if (options.path_keys.empty()) throw ValueError("shard_path_keys must name at least one field");
  if (samples_per_shard) require_positive("samples_per_shard", *samples_per_shard);
  if (open_shards < 1 || open_shards > kMaxOpenShards)
    throw ValueError("open_shards must be from 1 to ", kMaxOpenShards, ", not ", open_shards);
  const Call call = Call(single ? "sample_shard" : "sample_zip_shard")
                        .with(single ? "shard_path_key" : "shard_path_keys", shard_path_keys)
                        .with("shard_id_key", shard_id_key)
                        .with("samples_per_shard", samples_per_shard)
                        .with("open_shards", open_shards, 1);
  return std::make_shared<SampleShard>(call, std::move(upstream), std::move(options));
}

}  // namespace tdx::stages
