// Every stage's factory. declarations/sampler.yaml describes what each does.
#pragma once

#include <map>
#include <tuple>

#include "pipeline/engine/stage.h"

namespace tdx::stages {

using Partition = std::vector<std::tuple<double, double, int64_t>>;
using PadValues = std::map<std::string, double>;
using PadMultiples = std::variant<int64_t, std::map<std::string, int64_t>>;
using Sources = std::vector<std::pair<std::string, StagePtr>>;
using Weights = std::variant<std::vector<double>, std::map<std::string, double>, None>;
// Edits an item that comes from `source`, which is number `index` of `count`.
using Labeller = void (*)(Item& item, const std::string& source, int64_t index, int64_t count);

StagePtr sample(Call call, DatasetPtr dataset, std::optional<int64_t> seed);
StagePtr permute_sample(Call call, DatasetPtr dataset, std::optional<int64_t> seed, std::optional<int64_t> epochs);
StagePtr iterate(Call call, DatasetPtr dataset, std::optional<int64_t> seed);
StagePtr batch_by_class(Call call, DatasetPtr dataset, std::string class_key, int64_t n_classes, int64_t per_class,
                        std::optional<int64_t> seed, std::optional<int64_t> epochs);
StagePtr mix(Call call, Sources sources, Weights weights, std::optional<int64_t> seed, Labeller label);

StagePtr map(Call call, StagePtr input, TransformPtr transform);
// The same map, with a proxy in the place of `transform`, which hands each item to one of that many processes.
StagePtr map_in_processes(Call call, StagePtr input, TransformPtr transform, int64_t processes,
                          std::function<TransformPtr()> make_proxy);
// A map that changes only where tensors live, which a checkpoint need not agree on.
StagePtr relocate(Call call, StagePtr input, TransformPtr transform);
StagePtr zip_dataset(Call call, StagePtr input, DatasetPtr dataset, std::string key_key);
StagePtr filter(Call call, StagePtr input, ItemPredicatePtr predicate);
StagePtr skip_errors(Call call, StagePtr input, std::optional<int64_t> max_errors);
StagePtr rotary_cache(Call call, StagePtr input, std::string cache_suffix, std::string class_key, std::string key_key);

StagePtr queue(Call call, StagePtr input, int64_t n_threads, int64_t queue_size);
// Runs its input on one thread of its own, unless a queue downstream already does.
StagePtr run_ahead(StagePtr input);
// Adds a queue if there are worker processes that no queue keeps busy.
StagePtr feed_processes(StagePtr input);
StagePtr distribute(Call call, StagePtr input, std::optional<int64_t> rank, std::optional<int64_t> world_size,
                    bool even);

StagePtr batch(Call call, StagePtr input, int64_t batch_size, bool drop_last);
StagePtr bucket(Call call, StagePtr input, std::string sort_key, Partition partition, bool drop, bool drop_last);
StagePtr bucket_by_duration(Call call, StagePtr input, double max_total, std::string key,
                            std::optional<double> quadratic_duration, std::optional<int64_t> max_batch_size);
StagePtr flatten(Call call, StagePtr input);
StagePtr stack(Call call, StagePtr input, std::optional<PadValues> pad_values, PadMultiples pad_to_multiple,
               Agreement agreement);

StagePtr segment(Call call, StagePtr input, std::string buffer_key, std::optional<std::string> class_key,
                 int64_t segment_size, int64_t dim, Agreement agreement);
StagePtr segment_slicing(Call call, StagePtr input, std::string buffer_key, int64_t segment_size, int64_t dim);

// With several paths, the shards are zipped.
StagePtr sample_shard(Call call, StagePtr input, std::variant<std::string, std::vector<std::string>> shard_path_keys,
                      std::string shard_id_key, std::optional<int64_t> samples_per_shard, int64_t open_shards);

}  // namespace tdx::stages
