// Functions of one item or key, written once for datasets and samplers.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>

#include "item/call.h"
#include "support/random.h"

namespace tdx {

// What a pipeline must know of a function beyond its results.
struct FunctionTraits {
  bool random = false;
  ObjectPtr python;                       // the Python callable that it runs, if any
  std::optional<std::string> unit_field;  // where it notes the unit of a tensor's rows, such as a sample rate
  std::optional<std::string> only_input;  // the one field that it reads, if it reads no other
};

// What transforms and predicates share. They are immutable, and many threads call one at the same time.
class Function : public Object {
 public:
  Function(Call call, FunctionTraits traits) : call_(std::move(call)), traits_(std::move(traits)) {}

  const Call& call() const { return call_; }
  const FunctionTraits& traits() const { return traits_; }
  std::string describe() const override { return traits_.python ? traits_.python->describe() : call_.describe(); }

 private:
  Call call_;
  FunctionTraits traits_;
};

class Transform : public Function {
 public:
  using Body = std::function<void(Item&, Random&)>;

  Transform(Call call, Body body, FunctionTraits traits)
      : Function(std::move(call), std::move(traits)), body_(std::move(body)) {}

  void apply(Item& item, uint64_t seed) const {
    Random random(seed);
    body_(item, random);
  }
  // For use outside a pipeline.
  Item operator()(Item item, std::optional<int64_t> seed) const {
    if (seed) {
      apply(item, derive(*seed, 0));
    } else {
      apply(item, traits().random ? fresh_seed() : 0);
    }
    item.unshare();
    return item;
  }

 private:
  Body body_;
};

template <class Argument>
class Predicate : public Function {
 public:
  using Body = std::function<bool(Argument)>;

  Predicate(Call call, Body body, FunctionTraits traits)
      : Function(std::move(call), std::move(traits)), body_(std::move(body)) {}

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
TransformPtr make_transform(Call call, Body body, FunctionTraits traits = {}) {
  return std::make_shared<Transform>(
      std::move(call), [body = std::move(body)](Item& item, Random&) { body(item); }, std::move(traits));
}

// A body that also takes a Random, seeded for the item's place in the stream, makes a random transform.
template <std::invocable<Item&, Random&> Body>
TransformPtr make_transform(Call call, Body body, FunctionTraits traits = {}) {
  traits.random = true;
  return std::make_shared<Transform>(std::move(call), std::move(body), std::move(traits));
}

}  // namespace tdx
