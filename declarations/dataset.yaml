module: torchdataxx._C
namespace: tdx
includes: [item/dataset.h, pipeline/sampler.h, pipeline/stages/stages.h, table/speaker_numbers.h, python/hooks.h]

types:
  # An ItemPredicate and no other callable, since a plain one is given keys.
  ItemPredicateOnly:
    cpp: tdx::ItemPredicatePtr
    python: ItemPredicate
    includes: [item/transform.h]
    converter_includes: [python/callables.h]
    check: py::isinstance<tdx::ItemPredicate>(object)
    unpack: python::to_item_predicate(object)
  ArrowTable:
    cpp: py::object
    python: Any
    imports: [from typing import Any]
    includes: [python/gil.h]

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
      speakers:
        doc: The names in the field `speaker`, each once. Whole numbers come first, by value, and then the rest, sorted.
        type: list[str]
        expr: speakers_of(self)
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
        doc: |
          The items that pass `pred`, which runs now, once for each.

          An `ItemPredicate`, such as `F.in_range`, tests the items. Any other callable is given the keys.
        examples: |
          >>> numbers.filter(lambda key: key != "b").keys
          ['a', 'c']
          >>> numbers.filter(F.in_range("n", 2, 3)).keys
          ['b', 'c']
        returns: Dataset
        overloads:
          - {args: {pred: ItemPredicateOnly}, expr: "filter_items(shared_self, pred)"}
          - {args: {pred: KeyPredicateLike}, expr: "filter_dataset(shared_self, pred)"}
      number_speakers:
        doc: The same items, with their speaker's position in a list as `speaker_id`.
        examples: |
          >>> voices = tdx.immediate_dataset({"a": {"speaker": "p226"}})
          >>> voices.number_speakers(["p225", "p226"])["a"]
          {'speaker': 'p226', 'speaker_id': 1}
        args:
          names: {type: "list[str] | None", default: None, doc: "By default `speakers`. A speaker it lacks is an error."}
        returns: Dataset
        record: Call
        expr: number_speakers(call, shared_self, names)
        release_gil: true
      to_arrow:
        doc: The items as a new `pyarrow.Table`, with the keys in the column `key`. `corpora.table` takes it back.
        examples: |
          >>> numbers.to_arrow().to_pydict()
          {'key': ['a', 'b', 'c'], 'n': [1, 2, 3]}
        returns: ArrowTable
        expr: python::hooks->to_arrow(py::cast(shared_self))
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
        doc: The items of both, unchanged. A shared key is an error, and so is one `speaker_id` for two speakers.
        examples: |
          >>> numbers.merge(tdx.immediate_dataset({"d": {"n": 4}})).keys
          ['a', 'b', 'c', 'd']
        args: {other: "Shared[Dataset]"}
        returns: Dataset
        record: Call
        expr: merge_corpora(call, shared_self, other)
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
      batch_by_class:
        doc: |
          Draws batches of `n_classes` different classes with `per_class` items each, and adds the field `key`.

          All classes come equally often, and each gives all its items before it gives any again. The items of a class
          stand together in a batch, and one comes twice there only if its class has fewer than `per_class`.
        examples: |
          >>> voices = tdx.immediate_dataset({"a": {"speaker": "x"}, "b": {"speaker": "x"}, "c": {"speaker": "y"}})
          >>> sorted(item["key"] for item in voices.batch_by_class("speaker", 2, 2, seed=0).sample())
          ['a', 'b', 'c', 'c']
        args:
          class_key: {type: str, doc: "The field with each item's class, an int or a str."}
          n_classes: int
          per_class: int
          seed: *seed
          epochs:
            type: int | None
            default: None
            doc: The passes that one loop makes, each with as many items as the dataset, rounded up to whole batches.
              Without it the stream is endless.
        returns: BatchSampler
        record: Call
        expr: batches_of(stages::batch_by_class(call, shared_self, class_key, n_classes, per_class, seed, epochs))
        release_gil: true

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
