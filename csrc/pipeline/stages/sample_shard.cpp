// Turns a stream of shard paths into a stream of the shards' items. Shards open on threads of this stage's own, so
// that a slow download holds up no worker. A held shard's progress is the items that its visit has given.
#include <unordered_map>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"
#include "support/permutation.h"

namespace tdx::stages {
namespace {

constexpr int64_t kMaxOpenShards = 256, kMostOpeningThreads = 4;

struct ShardOptions {
  std::string id_key;
  std::optional<int64_t> samples;
  int64_t open_shards;
  TransformPtr opener;
};

struct ItemOfShard {
  Recipe shard;
  int64_t position = 0;  // in the visit

  void fields(auto&& field) {
    field("shard", shard);
    field("position", position);
  }
};

// Replaces an item that names shards with the fields "id" and "shard".
TransformPtr shard_opener(Call call, std::vector<std::string> path_keys, std::string id_key) {
  return make_transform(call, [=](Item& item) {
    const Value id = item.at(id_key);
    DatasetPtr shard;
    for (const std::string& key : path_keys) {
      const DatasetPtr part = host->open_shard(item.path(key));
      shard = shard ? zip_datasets(call, shard, part) : part;
      if (shard->size() == 0) {
        throw ValueError("the shard ", item.path(key),
                         part->size() == 0 ? " is empty" : " shares no key with those before it");
      }
    }
    item = {{"id", id}, {"shard", shard}};
  });
}

// Null if it failed to open.
const Dataset* shard_in(SharedWork& opened) {
  try {
    return object_in<Dataset>(opened.item().at("shard"));
  } catch (const PipelineError&) {
    return nullptr;
  }
}

Opening without_pool(Opening opening) {
  opening.pool = nullptr;
  return opening;
}

ReadAhead::Options opening_ahead(const Opening& opening, const ShardOptions& options) {
  Run& run = opening.run;
  return {.pool = opening.uses_threads ? &run.add_pool(std::min(options.open_shards, kMostOpeningThreads)) : nullptr,
          .depth = options.open_shards,
          .add_work = [&options, &meter = run.meter(*opening.stage)](Element& shard) {
            shard.work().then(*options.opener, meter);
          }};
}

// Takes one item from each open shard in turn.
class ShardPlanner final : public BufferingPlanner {
 public:
  struct State {
    // Of the held shards' keys, for shards that the fingerprint can't see. Ranks that share a state have none.
    std::vector<int64_t> hashes;
    void fields(auto&& field) { field("hashes", hashes); }
  };

  ShardPlanner(const Opening& opening, const ShardOptions& options)
      : BufferingPlanner(without_pool(opening), opening_ahead(opening, options)), options_(options) {
    if (!is_regrouping()) saved_hashes_ = saved<State>().hashes;
  }

  std::optional<int64_t> count() override {
    const std::optional<int64_t> shards = options_.samples ? input().count() : std::nullopt;
    return shards ? std::optional(checked_product(*shards, *options_.samples)) : std::nullopt;
  }

  double period() const override { return input().period() * static_cast<double>(largest_); }

 private:
  struct OpenShard {
    std::shared_ptr<SharedWork> opened;
    const Dataset* dataset;
  };

  struct Visit {
    OpenShard shard;
    Buffer::Ticket ticket;
    int64_t end, hash;
  };

  std::optional<Element> accept(Element& shard) override {
    restore(shard, 0);
    return std::nullopt;
  }

  void restore(Element& input, int64_t given) override {
    const OpenShard shard = share(std::move(input.work()));
    const int64_t size = shard.dataset ? shard.dataset->size() : 1;
    // A shard that fails is one error, unless ranks must stay in step. Then each item that it owes is one.
    const bool owes_samples = options_.samples && (shard.dataset || stage_.traits.even);
    const int64_t hash = shard.dataset ? static_cast<int64_t>(shard.dataset->keys_hash() >> 12) : 0;
    visits_.push_back({shard, buffer_.hold(std::move(input), given), owes_samples ? *options_.samples : size, hash});
    largest_ = std::max(largest_.load(), size);
  }

  std::optional<Element> emit() override {
    if (!saved_hashes_.empty()) require_same_shards(std::exchange(saved_hashes_, {}));
    if (visits_.empty() || (std::ssize(visits_) < options_.open_shards && !input_has_ended())) return std::nullopt;
    Visit visit = std::move(visits_.front());
    visits_.pop_front();
    const int64_t position = buffer_.progress(visit.ticket);
    Element shard = buffer_.release(visit.ticket);
    Element item = item_at(visit.shard, {shard.recipe, position});
    if (position + 1 < visit.end) {
      visit.ticket = buffer_.hold(std::move(shard), position + 1);
      visits_.push_back(std::move(visit));
    }
    return item;
  }

  void require_same_shards(const std::vector<int64_t>& hashes) const {
    if (hashes.size() != visits_.size()) throw_damaged_checkpoint();
    for (size_t index = 0; index < hashes.size(); ++index) {
      const Visit& visit = visits_[index];
      if (hashes[index] == 0 || visit.hash == 0 || hashes[index] == visit.hash) continue;
      throw ValueError("the state is from other data: the shard whose '", options_.id_key, "' is ",
                       describe(visit.shard.opened->item().at("id")), " now holds other keys");
    }
  }

  // A visit that is longer than the shard goes through a new permutation each time.
  Element item_at(const OpenShard& shard, ItemOfShard place) const {
    // Without the branch's salt, since a checkpoint of version 1 counts on this order.
    const uint64_t seed = derive(shard.opened->identity(), stage_.traits.random_stages);
    const int64_t size = shard.dataset ? shard.dataset->size() : 1;
    const int64_t row = permuted(place.position % size, size, derive(~seed, place.position / size));
    Work work(derive(seed, place.position), meter_, [shard, row, &id_key = options_.id_key] {
      const Value id = shard.opened->item().at("id");  // or it throws why the shard didn't open
      Item item = shard.dataset->keyed(row);
      item.set(id_key, id);
      return item;
    });
    work.origin = shard.opened->origin();
    work.origin.clip = derive(work.origin.clip, row);
    return {std::move(work), Saved::of(std::move(place))};
  }

  // A buffer downstream holds many items of few shards, and each shard opens once for all of them.
  OpenShard share(Work opening) const {
    std::unique_lock lock(mutex_);
    std::shared_ptr<SharedWork> opened = shared_[opening.identity].lock();
    if (!opened || opening.failure()) {
      const uint64_t identity = opening.identity;
      opened = std::make_shared<SharedWork>(std::move(opening));
      if (identity != 0) shared_[identity] = opened;  // failures from upstream all have that one
      if (shared_.size() > sweep_size_) {
        std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
        sweep_size_ = 2 * shared_.size();
      }
    }
    lock.unlock();
    return {opened, shard_in(*opened)};
  }

  Element remake(const Recipe& recipe) const override {
    const auto place = recipe.as<ItemOfShard>();
    Element shard = input().rebuild(place.shard);
    shard.work().then(*options_.opener, meter_);
    return item_at(share(std::move(shard.work())), place);
  }

  Saved save() override {
    State state;
    if (!run_.has_peers() || run_.last().traits.ranks == Ranks::own_pace) {
      for (const Visit& visit : visits_) state.hashes.push_back(visit.hash);
    }
    return Saved::of(std::move(state));
  }

  const ShardOptions& options_;
  std::deque<Visit> visits_;
  std::vector<int64_t> saved_hashes_;
  std::atomic<int64_t> largest_ = 1;

  mutable std::mutex mutex_;
  mutable std::unordered_map<uint64_t, std::weak_ptr<SharedWork>> shared_;
  mutable size_t sweep_size_ = 0;
};

// The shards that the datasets upstream list.
Value fingerprint_shards(const Stage& input, const std::vector<std::string>& path_keys) {
  std::vector<std::string> paths;
  for (const Stage* stage : stages_of(input)) {
    for (int64_t row = 0; stage->dataset && row < stage->dataset->size(); ++row) {
      for (const std::string& key : path_keys) {
        const std::optional<Value> field = stage->dataset->stored_field(row, key);
        if (const std::string* path = field ? path_in(*field) : nullptr) paths.push_back(*path);
      }
    }
  }
  return host->fingerprint_shards(paths);
}

}  // namespace

StagePtr sample_shard(Call call, StagePtr input, std::variant<std::string, std::vector<std::string>> shard_path_keys,
                      std::string shard_id_key, std::optional<int64_t> samples_per_shard, int64_t open_shards) {
  const auto* single = std::get_if<std::string>(&shard_path_keys);
  const auto path_keys = single ? std::vector{*single} : std::get<std::vector<std::string>>(shard_path_keys);
  if (path_keys.empty()) throw ValueError("shard_path_keys must name at least one field");
  if (samples_per_shard) require_positive("samples_per_shard", *samples_per_shard);
  if (open_shards < 1 || open_shards > kMaxOpenShards)
    throw ValueError("open_shards must be from 1 to ", kMaxOpenShards, ", not ", open_shards);
  Traits traits = input->traits.random().looking();
  if (!samples_per_shard) traits = traits.uneven(call);
  traits.decoding = Decoding::to_plan;
  const Fit fit{.other_data = [=] { return fingerprint_shards(*input, path_keys); }};
  return make_stage<ShardPlanner>(
      {call, {input}, traits, fit},
      ShardOptions{shard_id_key, samples_per_shard, open_shards, shard_opener(call, path_keys, shard_id_key)});
}

}  // namespace tdx::stages
