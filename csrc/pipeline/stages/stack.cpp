// Makes one item of a batch.
#include "pipeline/collate.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class Stack final : public ElementwiseStage {
 public:
  Stack(const Call& call, StagePtr upstream, Padding padding)
      : ElementwiseStage(call.describe(), std::move(upstream)), padding_(std::move(padding)) {
    traits_.costly = true;
    traits_.batched = false;
  }

 private:
  void extend(Element& batch, Meter& meter) const override {
    Work stacked = combine(std::exchange(batch.works, {}), meter, [this, &meter](std::vector<Item>& items) {
      Collated result = collate(items, padding_, traits_.rate_fields);
      ++meter.items;
      meter.stacked_bytes += result.tensor_bytes;
      meter.padding_bytes += result.padding_bytes;
      return std::move(result.item);
    });
    batch.works.push_back(std::move(stacked));
  }

  Padding padding_;
};

}  // namespace

StagePtr stack(StagePtr upstream, std::optional<PadValues> pad_values, PadMultiples pad_to_multiple) {
  Padding padding{.values = pad_values.value_or(PadValues())};
  if (const auto* multiple = std::get_if<int64_t>(&pad_to_multiple)) {
    padding.multiple = *multiple;
  } else {
    padding.multiples = std::get<1>(pad_to_multiple);
  }
  require_positive("pad_to_multiple", padding.multiple);
  for (const auto& [field, multiple] : padding.multiples) require_positive("pad_to_multiple", multiple);
  const Call call =
      Call("stack").with("pad_values", pad_values, {}).with("pad_to_multiple", pad_to_multiple, int64_t{1});
  return std::make_shared<Stack>(call, std::move(upstream), std::move(padding));
}

}  // namespace tdx::stages
