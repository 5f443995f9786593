// Batches of items whose sort keys fall in the same range.
#include <algorithm>

#include "pipeline/engine/buffering_planner.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

struct Range {
  double low, high;
  int64_t batch_size;
};

struct BucketOptions {
  std::string sort_key;
  std::vector<Range> ranges;
  bool drop, drop_last;
};

class BucketPlanner final : public BufferingPlanner {
 public:
  BucketPlanner(const Opening& opening, const BucketOptions& options)
      : BufferingPlanner(opening), options_(options), buckets_(options.ranges.size()) {}

 private:
  struct Entry {
    double length;
    Buffer::Ticket ticket;
  };

  std::optional<Element> accept(Element& input) override {
    const double length = input.work().length(options_.sort_key);
    const auto range = std::ranges::find_if(
        options_.ranges, [&](const Range& candidate) { return candidate.low <= length && length < candidate.high; });
    if (range == options_.ranges.end()) {
      if (!options_.drop) {
        throw ValueError("its '", options_.sort_key, "' of ", length,
                         " is in no range of the partition; widen the partition or pass drop=True");
      }
      ++meter_.drops;
      return std::nullopt;
    }
    std::vector<Entry>& bucket = buckets_[range - options_.ranges.begin()];
    bucket.push_back({length, buffer_.hold(std::move(input))});
    if (std::ssize(bucket) == range->batch_size) full_.push_back(std::exchange(bucket, {}));
    return std::nullopt;
  }

  std::optional<Element> emit() override {
    if (!full_.empty()) {
      Element batch = batch_of(std::move(full_.front()));
      full_.pop_front();
      return batch;
    }
    if (!input_has_ended() || options_.drop_last) return std::nullopt;
    const auto partial = std::ranges::find_if_not(buckets_, &std::vector<Entry>::empty);
    if (partial == buckets_.end()) return std::nullopt;
    return batch_of(std::exchange(*partial, {}));
  }

  Element batch_of(std::vector<Entry> entries) {
    std::ranges::stable_sort(entries, std::greater(), &Entry::length);
    BatchBuilder batch(entries.size());
    for (const Entry& entry : entries) batch.add(buffer_.release(entry.ticket));
    return batch.finish();
  }

  Element remake(const Recipe& recipe) const override { return rebuild_batch(recipe); }

  const BucketOptions& options_;
  std::vector<std::vector<Entry>> buckets_;
  std::deque<std::vector<Entry>> full_;
};

}  // namespace

StagePtr bucket(Call call, StagePtr input, std::string sort_key, Partition partition, bool drop, bool drop_last) {
  if (partition.empty()) throw ValueError("the partition has no range");
  BucketOptions options{sort_key, {}, drop, drop_last};
  for (const auto& [low, high, size] : partition) {
    if (!(low < high)) throw ValueError("the range from ", low, " to ", high, " is empty");
    require_positive("a batch size", size);
    options.ranges.push_back({low, high, size});
  }
  const Traits traits = input->traits.looking().uneven(call).batching();
  return make_stage<BucketPlanner>({call, {input}, traits, {.size_keywords = {"partition"}, .length_field = sort_key}},
                                   std::move(options));
}

}  // namespace tdx::stages
