module: torchdataxx._C
namespace: tdx
includes: [item/transform.h, python/callables.h, python/pickling.h]

types:
  # What map() and filter() take: a native function, or any Python callable.
  TransformLike: &callable
    cpp: tdx::TransformPtr
    python: Callable[[dict[str, Any]], Mapping[str, Any]]
    imports: [from collections.abc import Callable, from collections.abc import Mapping, from typing import Any]
    includes: [item/transform.h]
    converter_includes: [python/callables.h]
    check: PyCallable_Check(object)
    unpack: python::to_transform(object)
  ItemPredicateLike:
    <<: *callable
    cpp: tdx::ItemPredicatePtr
    python: Callable[[dict[str, Any]], object]
    unpack: python::to_item_predicate(object)
  KeyPredicateLike:
    <<: *callable
    cpp: tdx::KeyPredicatePtr
    python: Callable[[str], object]
    unpack: python::to_key_predicate(object)
  # The callable of a wrapper, or None in the base of a subclass that defines `__call__`.
  Wrapped:
    cpp: tdx::python::Wrapped
    python: object
    includes: [python/callables.h]
    check: "true"
    unpack: python::carry_callable(object)
  FunctionReduction:
    cpp: py::tuple
    python: tuple[Any, ...]
    imports: [from typing import Any]
    includes: [python/callables.h]

templates:
  function: &function
    __repr__: {returns: str, cpp: describe}
    __reduce__:
      returns: FunctionReduction
      expr: python::reduce_function(py_self, self)

classes:
  ItemTransform:
    doc: |
      A function from an item to an item.

      The factories in `functional`, `text` and `features` return these. A plain Python callable works wherever one is
      taken, and so does a subclass that defines `__call__`.
    examples: |
      >>> F.add_int64("a", "b", "c", 1)({"a": 2, "b": 3})
      {'a': 2, 'b': 3, 'c': 6}
    cpp: Transform
    includes: [item/transform.h]
    init:
      doc: Wraps a Python callable. With `rng`, it is random, and also gets a NumPy generator.
      args:
        func: {type: Wrapped, default: None}
        rng: {type: bool, default: false, keyword_only: true}
      record: Call
      expr: python::wrap_transform(call, func, rng)
    methods:
      <<: *function
      __call__:
        doc: Returns the transformed item. A random transform draws from `seed`, or from fresh entropy.
        args:
          item: Item
          seed: {type: int | None, default: None, keyword_only: true}
        returns: Item
        expr: self(std::move(item), seed)
        release_gil: true

  ItemPredicate:
    doc: A test of an item, for `Sampler.filter`.
    examples: |
      >>> F.in_range("duration", high=10.0)({"duration": 2.5})
      True
    includes: [item/transform.h]
    init:
      doc: Wraps a Python callable.
      args:
        func: {type: Wrapped, default: None}
      record: Call
      expr: python::wrap_item_predicate(call, func)
    methods:
      <<: *function
      __call__:
        args: {item: Item}
        returns: bool

  KeyPredicate:
    doc: A test of a key, for `Dataset.filter`.
    examples: |
      >>> tdx.KeyPredicate(str.isdigit)("42")
      True
    includes: [item/transform.h]
    init:
      doc: Wraps a Python callable.
      args:
        func: {type: Wrapped, default: None}
      record: Call
      expr: python::wrap_key_predicate(call, func)
    methods:
      <<: *function
      __call__:
        args: {key: str}
        returns: bool
