// Every stage's factory. declarations/sampler.yaml describes what each does.
#pragma once

#include <map>
#include <tuple>

#include "pipeline/engine/stage.h"

namespace tdx::stages {

using Seed = std::optional<int64_t>;
using Partition = std::vector<std::tuple<double, double, int64_t>>;
using PadValues = std::map<std::string, double>;
using PadMultiples = std::variant<int64_t, std::map<std::string, int64_t>>;
using Weights = std::variant<std::vector<double>, std::map<std::string, double>, None>;

StagePtr sample(DatasetPtr dataset, Seed seed);
StagePtr permute_sample(DatasetPtr dataset, Seed seed, std::optional<int64_t> epochs);
StagePtr iterate(DatasetPtr dataset, Seed seed);
StagePtr mix(std::vector<std::pair<std::string, StagePtr>> sources, Weights weights, Seed seed);

StagePtr map(StagePtr upstream, TransformPtr transform);
// A map that changes only where tensors live, which a checkpoint need not agree on.
StagePtr relocate(StagePtr upstream, TransformPtr transform, std::string description);
StagePtr zip_dataset(StagePtr upstream, DatasetPtr dataset, std::string key_key);
StagePtr filter(StagePtr upstream, ItemPredicatePtr predicate);
StagePtr skip_errors(StagePtr upstream, std::optional<int64_t> max_errors);
StagePtr rotary_cache(StagePtr upstream, std::string cache_suffix, std::string class_key, std::string key_key);

StagePtr queue(StagePtr upstream, int64_t n_threads, int64_t queue_size);
// Runs its upstream on one thread of its own, unless a queue downstream already does.
StagePtr run_ahead(StagePtr upstream);
StagePtr distribute(StagePtr upstream, std::optional<int64_t> rank, std::optional<int64_t> world_size, bool even);

StagePtr batch(StagePtr upstream, int64_t batch_size, bool drop_last);
StagePtr bucket(StagePtr upstream, std::string sort_key, Partition partition, bool drop, bool drop_last);
StagePtr bucket_by_duration(StagePtr upstream, double max_total, std::string key);
StagePtr flatten(StagePtr upstream);
StagePtr stack(StagePtr upstream, std::optional<PadValues> pad_values, PadMultiples pad_to_multiple);

StagePtr segment(StagePtr upstream, std::string buffer_key, std::optional<std::string> class_key, int64_t segment_size,
                 int64_t dim);
StagePtr segment_slicing(StagePtr upstream, std::string buffer_key, int64_t segment_size, int64_t dim);

// With several paths, the shards are zipped.
StagePtr sample_shard(StagePtr upstream, std::variant<std::string, std::vector<std::string>> shard_path_keys,
                      std::string shard_id_key, std::optional<int64_t> samples_per_shard, int64_t open_shards);

}  // namespace tdx::stages
