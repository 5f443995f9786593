module: torchdataxx._C
namespace: tdx
includes: [item/dataset.h, pipeline/sampler.h, pipeline/stages/stages.h]

templates:
  seed: &seed
    type: int | None
    default: None
    keyword_only: true
    doc: Fixes the stream, random transforms included. Without one, the sampler takes fresh entropy when it is made.

classes:
  Dataset:
    doc: |
      Items by sorted, unique key.

      A dataset never changes. Its methods return views, and each read gives a fresh item. It can be indexed by
      position and pickled, so `torch.utils.data.DataLoader` takes one.
    examples: |
      >>> numbers = tdx.immediate_dataset({"b": {"n": 2}, "a": {"n": 1}, "c": {"n": 3}})
      >>> len(numbers), "a" in numbers, numbers["b"], numbers[-1]
      (3, True, {'n': 2}, {'n': 3})
    includes: [item/dataset.h]
    final: true
    properties:
      keys:
        doc: The keys in order, as a new list.
        type: list[str]
    methods:
      __len__: {returns: int}
      __contains__:
        overloads:
          - {args: {key: str}, returns: bool, expr: self.find(key).has_value()}
          - {args: {key: object}, returns: bool, expr: "false"}
      __getitem__:
        doc: The item with that key, or at that position.
        returns: Item
        release_gil: true
        overloads:
          - {args: {key: str}, expr: self.at(key).unshared()}
          - {args: {idx: int}, expr: self.at(idx).unshared()}
      __repr__: {returns: str, cpp: describe}
      __reduce__: {returns: Reduction, cpp: call}
      get_item:
        doc: The item at a position. Negative positions count from the end.
        aliases: [getItem]
        examples: |
          >>> numbers.get_item(0)
          {'n': 1}
        args: {idx: int}
        returns: Item
        expr: self.at(idx).unshared()
        release_gil: true
      to_map:
        doc: All items, by key.
        aliases: [toMap]
        examples: |
          >>> numbers.to_map()
          {'a': {'n': 1}, 'b': {'n': 2}, 'c': {'n': 3}}
        returns: dict[str, Item]
        cpp: entries
        release_gil: true
      map:
        doc: Applies `func` to each item when it is read. Random transforms belong on a sampler, and are refused.
        examples: |
          >>> numbers.map(lambda item: {"square": item["n"] ** 2})["c"]
          {'square': 9}
        args: {func: TransformLike}
        returns: Dataset
        record: Call
        expr: map_dataset(call, shared_self, func)
      filter:
        doc: The items whose key passes `pred`, which runs now, once for each key.
        examples: |
          >>> numbers.filter(lambda key: key != "b").keys
          ['a', 'c']
        args: {pred: KeyPredicateLike}
        returns: Dataset
        expr: filter_dataset(shared_self, pred)
      zip:
        doc: The keys that both have, each with the fields of both. `other` wins a clash of fields.
        examples: |
          >>> numbers.zip(tdx.immediate_dataset({"a": {"name": "one"}})).to_map()
          {'a': {'n': 1, 'name': 'one'}}
        args: {other: "Shared[Dataset]"}
        returns: Dataset
        record: Call
        expr: zip_datasets(call, shared_self, other)
        release_gil: true
      merge:
        doc: The items of both, unchanged. A shared key is an error. To keep two corpora's speaker ids apart, use `mix`.
        examples: |
          >>> numbers.merge(tdx.immediate_dataset({"d": {"n": 4}})).keys
          ['a', 'b', 'c', 'd']
        args: {other: "Shared[Dataset]"}
        returns: Dataset
        record: Call
        expr: merge_datasets(std::move(call).passing(shared_self), {shared_self, other})
        release_gil: true
      prefix:
        doc: The same items, with `prefix` before each key.
        examples: |
          >>> numbers.prefix("small/").keys
          ['small/a', 'small/b', 'small/c']
        args: {prefix: str}
        returns: Dataset
        record: Call
        expr: prefix_dataset(call, shared_self, prefix)
      split:
        doc: |
          A training part and a validation part, neither of them empty.

          A hash of the seed and the key picks each item's side, so the sizes are approximate, and an item stays where
          it is when the corpus grows.
        examples: |
          >>> training, validation = numbers.split(0.1)
          >>> len(training), len(validation)
          (2, 1)
        args:
          fraction: {type: float, doc: The share that is held out for validation.}
          seed: {type: int, default: 0, keyword_only: true}
          by: {type: str | None, default: None, doc: "A field, such as `speaker`, whose values each stay on one side."}
        returns: tuple[Dataset, Dataset]
        expr: split_dataset(shared_self, fraction, seed, by)
        release_gil: true
      sample:
        doc: Draws items with replacement, without end, and adds the field `key`.
        examples: |
          >>> numbers.sample(seed=0).sample()["key"] in numbers
          True
        args: {seed: *seed}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::sample(call, shared_self, seed))
      permute_sample:
        doc: Draws items in a new random order on each pass, and adds the field `key`.
        aliases: [permuteSample]
        examples: |
          >>> sorted(item["n"] for item in numbers.permute_sample(seed=0, epochs=2))
          [1, 1, 2, 2, 3, 3]
        args:
          seed: *seed
          epochs: {type: int | None, default: None, doc: The passes that one loop makes. Without it the stream is endless.}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::permute_sample(call, shared_self, seed, epochs))
      iterate:
        doc: Yields each item once in the order of the keys, and adds the field `key`.
        examples: |
          >>> [item["key"] for item in numbers.iterate()]
          ['a', 'b', 'c']
        args: {seed: *seed}
        returns: Sampler
        record: Call
        expr: sampler_of(stages::iterate(call, shared_self, seed))

functions:
  immediate_dataset:
    doc: A dataset of the given items. Their tensors are copied.
    aliases: [immediateDataset]
    examples: |
      >>> tdx.immediate_dataset({"hello": {"path": "speech.wav"}})
      Dataset(1 item)
    args:
      items: {type: "dict[str, Item]", cpp_type: tdx::Entries}
    returns: Dataset
  _subset:
    args: {dataset: "Shared[Dataset]", indices: "list[int]"}
    returns: Dataset
    cpp: subset
