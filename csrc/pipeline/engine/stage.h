// A pipeline is an immutable graph of stages. A stage only describes; each run opens a Planner on it to do the job.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "pipeline/engine/traits.h"
#include "pipeline/host.h"

namespace tdx {

class Planner;
struct Opening;
struct Stage;

using PlannerPtr = std::unique_ptr<Planner>;
using StagePtr = std::shared_ptr<const Stage>;

struct Seed {
  // Fresh entropy, unless the user gave a seed.
  explicit Seed(std::optional<int64_t> given) : value(given ? *given : fresh_seed()), is_given(given) {}
  int64_t value;
  bool is_given;
};

// How checkpoints treat a stage. By default, a state fits only a stage that was made by the same call.
struct Fit {
  bool is_ignored = false;                  // the stage doesn't affect the stream
  std::vector<std::string> free_keywords;   // these may change
  std::vector<std::string> size_keywords;   // so may these, and the items that remain are then grouped anew
  std::optional<std::string> length_field;  // the values of this field in the datasets may not
  std::function<Value()> other_data;        // nor may the shards that this describes
};

struct Stage {
  Call call;
  std::vector<StagePtr> inputs;
  Traits traits;
  Fit fit;

  DatasetPtr dataset;  // the one that it reads
  std::optional<Seed> seed;
  std::function<Placement()> placement;      // if it shares the stream out among ranks
  std::function<TransformPtr()> make_proxy;  // if worker processes do its work: see Proxies

  // make_stage fills in the rest.
  std::string description;
  std::function<PlannerPtr(const Opening&)> open;
  size_t n_states = 0;  // in its Position
  int64_t n_stages = 1;
};

StagePtr finish_stage(Stage stage);

// The stage whose planner is `Kind(opening, options...)`. The options outlive every planner and all its work.
template <class Kind, class... Options>
StagePtr make_stage(Stage stage, Options... options) {
  stage.open = [... options = std::move(options)](const Opening& opening) -> PlannerPtr {
    return std::make_unique<Kind>(opening, options...);
  };
  return finish_stage(std::move(stage));
}

// Every stage after its inputs. One that mix() reaches twice comes twice.
std::vector<const Stage*> stages_of(const Stage& last);
// Those that have a state in its Position, in that order.
std::vector<const Stage*> saved_stages_of(const Stage& last);

}  // namespace tdx
