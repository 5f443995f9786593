// The two kinds of stream that users hold.
#pragma once

#include "pipeline/engine/stream.h"
#include "pipeline/stages/stages.h"

namespace tdx {

// Reaches Python as StopIteration.
struct EndOfEpoch : std::runtime_error {
  EndOfEpoch() : std::runtime_error("the epoch has ended; the next draw begins another") {}
};

template <class Drawn>
Drawn or_stop(std::optional<Drawn> drawn) {
  if (!drawn) throw EndOfEpoch();
  return std::move(*drawn);
}

struct Sampler : Stream {
  explicit Sampler(StagePtr last) : Stream(last, stages::feed_processes(last)) {}

  std::optional<Item> next(Loop* loop = nullptr) {
    auto items = draw(loop);
    return items ? std::optional(std::move(items->front())) : std::nullopt;
  }
};

struct BatchSampler : Stream {
  explicit BatchSampler(StagePtr last) : Stream(last, stages::feed_processes(last)) {}

  std::optional<std::vector<Item>> next(Loop* loop = nullptr) { return draw(loop); }
};

inline std::shared_ptr<Sampler> sampler_of(StagePtr stage) { return std::make_shared<Sampler>(std::move(stage)); }
inline std::shared_ptr<BatchSampler> batches_of(StagePtr stage) {
  return std::make_shared<BatchSampler>(std::move(stage));
}

// A sampler of the same kind as `model`.
template <class Kind>
std::shared_ptr<Kind> like(const Kind& /*model*/, StagePtr stage) {
  return std::make_shared<Kind>(std::move(stage));
}

inline std::vector<std::pair<std::string, StagePtr>> stages_by_name(
    const std::vector<std::pair<std::string, std::shared_ptr<Sampler>>>& samplers) {
  std::vector<std::pair<std::string, StagePtr>> stages;
  for (const auto& [name, sampler] : samplers) stages.emplace_back(name, sampler->stage());
  return stages;
}

// One `for` loop. It moves the sampler's own position, so that state_dict() describes the loop.
template <class Kind>
class Iterator {
 public:
  explicit Iterator(Kind& sampler) : sampler_(sampler), loop_(sampler.begin_loop()) {}

  auto next() { return sampler_.next(&loop_); }

 private:
  Kind& sampler_;  // Python keeps it alive, in a way that its collector can see
  Stream::Loop loop_;
};

}  // namespace tdx
