// Stages that apply a transform to each item.
#include "pipeline/stages/stages.h"
#include "support/errors.h"

namespace tdx::stages {
namespace {

class Map final : public ElementwiseStage {
 public:
  Map(StagePtr upstream, TransformPtr transform, std::string description, std::function<std::string()> signature)
      : ElementwiseStage(std::move(description), std::move(upstream)),
        transform_(std::move(transform)),
        signature_(std::move(signature)) {
    traits_.costly = traits_.transformed = true;
    if (const std::string* field = transform_->rate_field()) traits_.rate_fields.insert(*field);
    if (transform_->is_random()) salt_ = declare_random();
  }

  std::string signature() const override { return signature_(); }

  // For a transform that costs no more than reading from a dataset.
  void only_reads(Lineage lineage) {
    traits_.costly = upstream().traits().costly || lineage.transforms;
    traits_.transformed = upstream().traits().transformed || lineage.transforms;
    traits_.rate_fields.merge(lineage.rate_fields);
  }

 private:
  void extend(Element& element, Meter& meter) const override {
    for (Work& work : element.works) work.then(*transform_, meter, salt_);
  }

  TransformPtr transform_;
  std::function<std::string()> signature_;
  uint64_t salt_ = 0;
};

}  // namespace

StagePtr map(StagePtr upstream, TransformPtr transform) {
  return std::make_shared<Map>(std::move(upstream), transform, concat("map(", transform->describe(), ")"),
                               [transform] { return concat("map(", transform->signature(), ")"); });
}

StagePtr relocate(StagePtr upstream, TransformPtr transform, std::string description) {
  return std::make_shared<Map>(std::move(upstream), std::move(transform), std::move(description), [] { return ""; });
}

StagePtr zip_dataset(StagePtr upstream, DatasetPtr dataset, std::string key_key) {
  const auto transform =
      make_transform(Call("zip_dataset").with("dataset", dataset).with("key_key", key_key), [=](Item& item) {
        const std::string& key = item.text(key_key);
        const std::optional<int64_t> index = dataset->find(key);
        if (!index) throw KeyError("the dataset has no key '", key, "'");
        for (Field& field : dataset->get(*index)) {
          if (!item.find(field.name)) item.set(field.name, std::move(field.value));
        }
      });
  const auto stage = std::make_shared<Map>(std::move(upstream), transform, transform->describe(), [=] {
    return concat("zip_dataset(key_key='", key_key, "') over ", dataset->signature());
  });
  stage->only_reads(dataset->lineage());
  return stage;
}

}  // namespace tdx::stages
