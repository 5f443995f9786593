"""Datasets and transforms pickle as the call that made them. Pickles name these functions, so they stay here."""

import functools
import pickle
import sys
from typing import Any

from . import _C

Reduction = tuple[Any, ...]


def reduce_call(name: str, positional: list[Any], arguments: dict[str, Any]) -> Reduction:
    by_value = [_with_tensors_by_value(argument, depth=2) for argument in positional]
    return repeat_call, (name, _with_tensors_by_value(arguments, depth=3), *by_value)


def repeat_call(name: str, arguments: dict[str, Any], *positional: Any) -> Any:
    if "self" in arguments:  # as release 0.1 pickled a method's object
        positional = (arguments.pop("self"),)
    root: Any = _C if name.startswith("_") else sys.modules["torchdataxx"]
    return functools.reduce(getattr, name.split("."), root)(*positional, **arguments)


def reduce_subclass(instance: object, base: str, arguments: dict[str, Any]) -> Reduction:
    return revive_subclass, (type(instance), base, arguments), vars(instance)


def revive_subclass(subclass: Any, base: str, arguments: dict[str, Any]) -> Any:
    instance = subclass.__new__(subclass)
    getattr(_C, base).__init__(instance, **arguments)
    return instance


class _ByValue:
    """On its way to another process, torch would put each tensor in shared memory, at the cost of a descriptor."""

    def __init__(self, tensor: object) -> None:
        self.tensor = tensor

    def __reduce__(self) -> Reduction:
        return pickle.loads, (pickle.dumps(self.tensor),)


def _with_tensors_by_value(value: Any, depth: int) -> Any:
    """`depth` reaches from the arguments, through the items, to their fields."""
    if type(value) is dict and depth:
        return {name: _with_tensors_by_value(part, depth - 1) for name, part in value.items()}
    return _ByValue(value) if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor) else value
