// Functions of one item or key, written once for datasets and samplers.
#pragma once

#include <functional>
#include <memory>

#include "pipeline/call.h"
#include "support/random.h"

namespace tdx {

// What transforms and predicates share. They are immutable, and many threads call one at the same time.
class Function : public Object {
 public:
  explicit Function(Call call) : call_(std::move(call)) {}

  const Call& call() const { return call_; }
  std::string describe() const override {
    return is_python() ? tdx::describe(call_.arguments().at("func")) : call_.describe();
  }
  // Its part of a fingerprint. A Python callable's name is left out: renaming one must not void a checkpoint.
  std::string signature() const { return is_python() ? "python" : call_.describe(); }
  bool is_python() const { return is_python_; }

 private:
  Call call_;
  bool is_python_ = call_.arguments().find("func");
};

class Transform : public Function {
 public:
  using Body = std::function<void(Item&, Random&)>;

  Transform(Call call, Body body, bool is_random)
      : Function(std::move(call)), body_(std::move(body)), is_random_(is_random) {}

  void apply(Item& item, uint64_t seed) const {
    Random random(seed);
    body_(item, random);
  }
  // For use outside a pipeline.
  Item operator()(Item item, std::optional<int64_t> seed) const {
    apply(item, seed ? derive(*seed, 0) : is_random_ ? fresh_seed() : 0);
    item.unshare();
    return item;
  }
  // The field that it keeps the sample rate in, if its call names one.
  const std::string* rate_field() const { return std::get_if<std::string>(call().arguments().find("sr_key")); }
  bool is_random() const { return is_random_; }

 private:
  Body body_;
  bool is_random_;
};

template <class Argument>
class Predicate : public Function {
 public:
  using Body = std::function<bool(Argument)>;

  Predicate(Call call, Body body) : Function(std::move(call)), body_(std::move(body)) {}

  bool operator()(Argument argument) const { return body_(argument); }

 private:
  Body body_;
};

using ItemPredicate = Predicate<const Item&>;
using KeyPredicate = Predicate<std::string_view>;

using TransformPtr = std::shared_ptr<Transform>;
using ItemPredicatePtr = std::shared_ptr<ItemPredicate>;
using KeyPredicatePtr = std::shared_ptr<KeyPredicate>;

// `body` edits the item by setting fields. It must not write into the tensors that it finds there, which other items
// may share. The engine adds the stage, key and path to whatever it throws.
template <std::invocable<Item&> Body>
TransformPtr make_transform(Call call, Body body) {
  return std::make_shared<Transform>(
      std::move(call), [body = std::move(body)](Item& item, Random&) { body(item); }, false);
}

// A body that also takes a Random, seeded for the item's place in the stream, makes a random transform.
template <std::invocable<Item&, Random&> Body>
TransformPtr make_transform(Call call, Body body) {
  return std::make_shared<Transform>(std::move(call), std::move(body), true);
}

}  // namespace tdx
