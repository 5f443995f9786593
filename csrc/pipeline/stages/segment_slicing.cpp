// Makes a batch of each item's tensor, rolled by a random shift and cut into whole segments.
#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class SlicingPlanner final : public BufferingPlanner {
 public:
  SlicingPlanner(const Opening& opening, const std::string& key, int64_t size, int64_t dim)
      : BufferingPlanner(opening), key_(key), size_(size), dim_(dim) {}

  std::optional<int64_t> count() override { return input().count(); }

 private:
  std::optional<Element> accept(Element& input) override { return slice(input); }

  Element slice(Element& input) const {
    const LazyTensor& tensor = input.work().item().lazy_tensor(key_);
    const int64_t length = tensor.size(dim_);
    if (length < size_) throw ValueError("the field '", key_, "' has ", length, " elements, too few for one segment");
    const uint64_t seed = derive(input.work().identity, salt());
    const int64_t shift = Random(seed).below(length);
    std::vector<Work> segments;
    for (int64_t index = 0; index < length / size_; ++index) {
      const int64_t start = (shift + index * size_) % length;
      segments.emplace_back(derive(seed, index), meter_, [&key = key_, tensor, dim = dim_, start, size = size_] {
        return Item{{key, wrapped_window(tensor, dim, start, size)}};
      });
    }
    return {std::move(segments), input.recipe};
  }

  Element remake(const Recipe& recipe) const override {
    Element item = input().rebuild(recipe);
    try {
      return slice(item);
    } catch (const std::exception&) {
      return Element(item.work().blame(meter_));
    }
  }

  const std::string& key_;
  const int64_t size_, dim_;
};

}  // namespace

StagePtr segment_slicing(Call call, StagePtr input, std::string buffer_key, int64_t segment_size, int64_t dim) {
  require_positive("segment_size", segment_size);
  return make_stage<SlicingPlanner>({call, {input}, input->traits.looking().random().batching()}, buffer_key,
                                    segment_size, dim);
}

}  // namespace tdx::stages
