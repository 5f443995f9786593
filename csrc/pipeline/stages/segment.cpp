// Joins successive tensors of a class, and cuts segments of an exact size. The planner only takes views, and leaves
// the copying to the pool. A recipe is a list of pieces, each [an input's recipe, start, length].
#include <cmath>
#include <unordered_map>

#include "pipeline/engine/inspector.h"
#include "pipeline/engine/ledger.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct Options {
  std::string buffer_key;
  std::optional<std::string> class_key;
  int64_t size, dim;

  Item segment(const std::vector<LazyTensor>& pieces, const Value& label) const {
    Item item;
    item.set(buffer_key, concatenate(pieces, dim));
    if (class_key) item.set(*class_key, label);
    return item;
  }
};

// It saves [the buffered inputs, each as [recipe, start]; the sample rate].
class Cutter final : public Inspector {
 public:
  Cutter(const Stage& stage, const Options& options, Run& run, Pool* pool, const Trace& mark)
      : Inspector(stage, run, pool, mark), options_(options), rate_(mark[1][1].number()) {
    const std::vector<Trace> entries = Ledger::entries(mark[1][0]);
    std::vector<Trace> recipes;
    for (const Trace& entry : entries) recipes.push_back(entry[0]);
    replay(recipes, [&](Element& input, size_t index) { append(input, entries[index][1].number()); });
  }

 private:
  struct Input {
    LazyTensor tensor;
    int64_t start;
    uint64_t identity;
    Trace recipe;
    Ledger::Slot slot;
  };

  struct Buffer {
    Value label;
    std::deque<Input> inputs;
    int64_t size = 0;
  };

  void accept(Element& input) override { append(input, 0); }

  void append(Element& input, int64_t start) {
    const Item& item = input.work().item();
    const LazyTensor& tensor = item.lazy_tensor(options_.buffer_key);
    const int64_t length = tensor.size(options_.dim) - start;
    Buffer& buffer = buffers_[options_.class_key ? item.label(*options_.class_key) : ""];
    if (!buffer.inputs.empty()) require_joinable(buffer.inputs.front().tensor, tensor, options_.dim);
    require_one_rate(item);
    if (length <= 0) return drop();
    if (options_.class_key) buffer.label = item.at(*options_.class_key);
    buffer.inputs.push_back(
        {tensor, start, input.work().identity(), input.recipe, ledger_.add(Trace::of(input.recipe, start))});
    buffer.size += length;
    if (buffer.size >= options_.size) full_ = &buffer;
  }

  // Segments keep no rate, so this is the last chance to notice.
  void require_one_rate(const Item& item) {
    for (const auto& [name, value] : item) {
      if (!std::holds_alternative<double>(value) && !std::holds_alternative<int64_t>(value)) continue;
      if (!stage_.traits().rate_fields.contains(name)) continue;
      const auto rate = static_cast<int64_t>(std::fmin(std::fabs(item.number(name)), 1e15));
      if (rate_ != 0 && rate != rate_)
        throw ValueError("sample rates differ: ", rate_, " and ", rate, "; resample first");
      rate_ = rate;
      return;
    }
  }

  std::optional<Element> emit() override {
    if (!full_) return std::nullopt;
    Buffer& buffer = *full_;
    const uint64_t identity = derive(buffer.inputs.front().identity, buffer.inputs.front().start);
    std::vector<LazyTensor> pieces;
    std::vector<Trace> recipe;
    for (int64_t missing = options_.size; missing > 0;) {
      Input& input = buffer.inputs.front();
      const int64_t left = input.tensor.size(options_.dim) - input.start, length = std::min(left, missing);
      pieces.push_back(input.tensor.narrow(options_.dim, input.start, length));
      recipe.push_back(Trace::of(input.recipe, input.start, length));
      missing -= length;
      input.start += length;
      if (length < left) {
        ledger_.replace(input.slot, Trace::of(input.recipe, input.start));
      } else {
        ledger_.remove(input.slot);
        buffer.inputs.pop_front();
      }
    }
    buffer.size -= options_.size;
    if (buffer.size < options_.size) full_ = nullptr;
    Work work(identity, meter_, [&options = options_, pieces = std::move(pieces), label = buffer.label] {
      return options.segment(pieces, label);
    });
    return Element::of(std::move(work), Trace(std::move(recipe)));
  }

  Trace save() override { return Trace::of(ledger_.snapshot(), rate_); }

  const Options& options_;
  std::unordered_map<std::string, Buffer> buffers_;
  Buffer* full_ = nullptr;  // there is at most one, since it is emptied before the next input
  Ledger ledger_;
  int64_t rate_;
};

class Segment final : public InspectingStage {
 public:
  Segment(const Call& call, StagePtr upstream, Options options)
      : InspectingStage(call.describe(), std::move(upstream)), options_(std::move(options)) {
    declare_uneven();
  }

  PlannerPtr open(Run& run, Pool* pool, const Trace& mark) const override {
    return std::make_unique<Cutter>(*this, options_, run, pool, mark);
  }

 private:
  Element follow(Run& run, const Trace& recipe) const override {
    std::vector<Trace> inputs;
    for (const Trace& piece : recipe.list()) inputs.push_back(piece[0]);
    Work work =
        combine(regather(upstream(), run, Trace(std::move(inputs))).works, run.meter(*this),
                [this, recipe](std::vector<Item>& items) {
                  std::vector<LazyTensor> pieces;
                  for (size_t index = 0; index < items.size(); ++index) {
                    const Trace& piece = recipe[index];
                    pieces.push_back(items[index]
                                         .lazy_tensor(options_.buffer_key)
                                         .narrow(options_.dim, piece[1].number(), piece[2].number()));
                    require_joinable(pieces.front(), pieces.back(), options_.dim);
                  }
                  return options_.segment(pieces, options_.class_key ? items.front().at(*options_.class_key) : Value());
                });
    work.set_identity(derive(work.identity(), recipe[0][1].number()));
    return Element::of(std::move(work), recipe);
  }

  Options options_;
};

}  // namespace

StagePtr segment(StagePtr upstream, std::string buffer_key, std::optional<std::string> class_key, int64_t segment_size,
                 int64_t dim) {
  require_positive("segment_size", segment_size);
  const Call call = Call(class_key ? "segment_classwise" : "segment")
                        .with("buffer_key", buffer_key)
                        .with("class_key", class_key, {})
                        .with("segment_size", segment_size)
                        .with("dim", dim);
  return std::make_shared<Segment>(call, std::move(upstream),
                                   Options{std::move(buffer_key), std::move(class_key), segment_size, dim});
}

}  // namespace tdx::stages
