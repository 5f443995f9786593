// Makes a batch of each item's tensor, rolled by a random shift and cut into whole segments.
#include "pipeline/engine/inspector.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class SegmentSlicing final : public InspectingStage {
 public:
  SegmentSlicing(StagePtr upstream, std::string key, int64_t size, int64_t dim)
      : InspectingStage(
            Call("segment_slicing").with("buffer_key", key).with("segment_size", size).with("dim", dim).describe(),
            std::move(upstream)),
        key_(std::move(key)),
        size_(size),
        dim_(dim),
        salt_(declare_random()) {
    traits_.batched = traits_.bulky = true;
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Slicer>(*this, run, pool, mark);
  }
  std::optional<int64_t> length(Run& run) const override { return upstream().length(run); }

 private:
  class Slicer final : public Inspector {
   public:
    Slicer(const SegmentSlicing& stage, Run& run, Pool* pool, const Trace& mark)
        : Inspector(stage, run, pool, mark), slicing_(stage) {}

   private:
    void accept(Element& input) override { push(slicing_.slice(input, meter_)); }
    const SegmentSlicing& slicing_;
  };

  Element slice(Element& input, Meter& meter) const {
    const LazyTensor& tensor = input.work().item().lazy_tensor(key_);
    const int64_t length = tensor.size(dim_);
    if (length < size_) throw ValueError("the field '", key_, "' has ", length, " elements, too few for one segment");
    const uint64_t seed = derive(input.work().identity(), salt_);
    const int64_t origin = Random(seed).below(length);
    Element batch{.recipe = input.recipe};
    for (int64_t index = 0; index < length / size_; ++index) {
      batch.works.emplace_back(derive(seed, index), meter, [=, this] {
        return Item{{key_, wrapped_window(tensor, dim_, (origin + index * size_) % length, size_)}};
      });
    }
    return batch;
  }

  Element follow(Run& run, const Trace& recipe) const override {
    Element input = upstream().rebuild(run, recipe);
    evaluate(input.works);
    try {
      return slice(input, run.meter(*this));
    } catch (const std::exception&) {
      return Element::failed(input.work().blame(run.meter(*this)));
    }
  }

  std::string key_;
  int64_t size_, dim_;
  uint64_t salt_;
};

}  // namespace

StagePtr segment_slicing(StagePtr upstream, std::string buffer_key, int64_t segment_size, int64_t dim) {
  require_positive("segment_size", segment_size);
  return std::make_shared<SegmentSlicing>(std::move(upstream), std::move(buffer_key), segment_size, dim);
}

}  // namespace tdx::stages
