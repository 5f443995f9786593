// Joins successive tensors of a class, and cuts segments of an exact size. The planner only takes views, and leaves
// the copying to the pool. A held input's progress is how much of its tensor has been cut off.
#include <unordered_map>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct SegmentOptions {
  std::string buffer_key;
  std::optional<std::string> class_key;
  int64_t size, dim;
  Agreement agreement;

  Item segment(const std::vector<LazyTensor>& pieces, const Value& label) const {
    Item item;
    item.set(buffer_key, concatenate(pieces, dim));
    if (class_key) item.set(*class_key, label);
    return item;
  }
  Value label_of(const Item& item) const { return class_key ? item.at(*class_key) : Value(); }
};

// A segment's recipe is a list of these.
struct Piece {
  Recipe input;
  int64_t start = 0, length = 0;

  void fields(auto&& field) {
    field("input", input);
    field("start", start);
    field("length", length);
  }
};

class SegmentPlanner final : public BufferingPlanner {
 public:
  struct State {
    double unit = 0;  // segments keep no such field, so this is the last chance to notice that it differs
    void fields(auto&& field) { field("unit", unit); }
  };

  SegmentPlanner(const Opening& opening, const SegmentOptions& options)
      : BufferingPlanner(opening), options_(options), state_(saved<State>()) {}

 private:
  struct Class {
    Value label;
    std::deque<Buffer::Ticket> inputs;
    int64_t size = 0;
  };

  const LazyTensor& tensor_of(Element& input) const { return input.work().item().lazy_tensor(options_.buffer_key); }

  std::optional<Element> accept(Element& input) override {
    restore(input, 0);
    return std::nullopt;
  }

  void restore(Element& input, int64_t start) override {
    Item& item = input.work().item();
    const LazyTensor tensor = tensor_of(input);
    const int64_t length = tensor.size(options_.dim) - start;
    Class& joined = classes_[options_.class_key ? item.label(*options_.class_key) : ""];
    if (!joined.inputs.empty()) require_joinable(tensor_of(buffer_[joined.inputs.front()]), tensor, options_.dim);
    require_one_unit(item);
    if (length <= 0) {
      ++meter_.drops;
      return;
    }
    joined.label = options_.label_of(item);
    item = {{options_.buffer_key, tensor}};  // the other fields may be large
    joined.inputs.push_back(buffer_.hold(std::move(input), start));
    if (joined.size < options_.size && joined.size + length >= options_.size) full_.push_back(&joined);
    joined.size += length;
  }

  void require_one_unit(const Item& item) {
    for (const Field& field : item) {
      if (!options_.agreement.covers(field)) continue;
      const double unit = item.number(field.name);
      if (state_.unit != 0) options_.agreement.require_equal(state_.unit, unit);
      state_.unit = unit;
      return;
    }
  }

  std::optional<Element> emit() override {
    if (full_.empty()) return std::nullopt;
    Class& joined = *full_.front();
    const uint64_t identity =
        derive(buffer_[joined.inputs.front()].work().identity, buffer_.progress(joined.inputs.front()));
    std::vector<LazyTensor> views;
    std::vector<Piece> pieces;
    for (int64_t missing = options_.size; missing > 0; missing -= pieces.back().length) {
      const Buffer::Ticket ticket = joined.inputs.front();
      const LazyTensor& tensor = tensor_of(buffer_[ticket]);
      const int64_t start = buffer_.progress(ticket), left = tensor.size(options_.dim) - start;
      pieces.push_back({buffer_[ticket].recipe, start, std::min(left, missing)});
      views.push_back(tensor.narrow(options_.dim, start, pieces.back().length));
      if (missing < left) {
        buffer_.set_progress(ticket, start + missing);
      } else {
        buffer_.release(ticket);
        joined.inputs.pop_front();
      }
    }
    joined.size -= options_.size;
    if (joined.size < options_.size) full_.pop_front();
    Work work(identity, meter_, [&options = options_, views = std::move(views), label = joined.label] {
      return options.segment(views, label);
    });
    return Element(std::move(work), Saved::of(std::move(pieces)));
  }

  Element remake(const Recipe& recipe) const override {
    const auto pieces = recipe.as<std::vector<Piece>>();
    std::vector<Recipe> inputs;
    for (const Piece& piece : pieces) inputs.push_back(piece.input);
    const auto join = [&options = options_, pieces](std::vector<Item>& items) {
      std::vector<LazyTensor> views;
      for (const Piece& piece : pieces) {
        const LazyTensor& tensor = items[views.size()].lazy_tensor(options.buffer_key);
        views.push_back(tensor.narrow(options.dim, piece.start, piece.length));
        require_joinable(views.front(), views.back(), options.dim);
      }
      return options.segment(views, options.label_of(items.front()));
    };
    Work work = combine(rebuild_batch(Saved::of(std::move(inputs))).take_works(), meter_, join);
    work.identity = derive(work.identity, pieces.front().start);
    work.origin = {work.identity};
    return {std::move(work), recipe};
  }

  Saved save() override { return Saved::of(state_); }

  const SegmentOptions& options_;
  State state_;
  std::unordered_map<std::string, Class> classes_;
  std::deque<Class*> full_;  // several only after a restore on fewer ranks
};

}  // namespace

StagePtr segment(Call call, StagePtr input, std::string buffer_key, std::optional<std::string> class_key,
                 int64_t segment_size, int64_t dim, Agreement agreement) {
  require_positive("segment_size", segment_size);
  return make_stage<SegmentPlanner>(
      {call, {input}, input->traits.buffering(call)},
      SegmentOptions{buffer_key, class_key, segment_size, dim, input->traits.widened(std::move(agreement))});
}

}  // namespace tdx::stages
