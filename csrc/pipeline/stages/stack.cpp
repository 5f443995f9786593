// Makes one item of a batch.
#include "pipeline/engine/planner.h"
#include "pipeline/stages/collate.h"
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class StackPlanner final : public ElementwisePlanner {
 public:
  StackPlanner(const Opening& opening, const Padding& padding, const Agreement& agreement)
      : ElementwisePlanner(opening), padding_(padding), agreement_(agreement) {}

 private:
  void extend(Element& batch) const override {
    const auto join = [&padding = padding_, &agreement = agreement_, &meter = meter_](std::vector<Item>& items) {
      Collated result = collate(items, padding, agreement);
      ++meter.items;
      meter.stacked_bytes += result.tensor_bytes;
      meter.padding_bytes += result.padding_bytes;
      return std::move(result.item);
    };
    batch = Element(combine(batch.take_works(), meter_, join), batch.recipe);
  }

  const Padding& padding_;
  const Agreement& agreement_;
};

}  // namespace

StagePtr stack(Call call, StagePtr input, std::optional<PadValues> pad_values, PadMultiples pad_to_multiple,
               Agreement agreement) {
  Padding padding{.values = pad_values.value_or(PadValues())};
  if (const auto* multiple = std::get_if<int64_t>(&pad_to_multiple)) {
    padding.multiple = *multiple;
  } else {
    padding.multiples = std::get<std::map<std::string, int64_t>>(pad_to_multiple);
  }
  require_positive("pad_to_multiple", padding.multiple);
  for (const auto& [field, multiple] : padding.multiples) require_positive("pad_to_multiple", multiple);
  Traits traits = input->traits;
  traits.costly = true;
  traits.grouping = Grouping::stack;
  return make_stage<StackPlanner>({call, {input}, traits}, std::move(padding), traits.widened(std::move(agreement)));
}

}  // namespace tdx::stages
