"""Random generators that a callable refers to. Plain copies would give every worker the same numbers."""

import random
from collections.abc import Callable
from typing import Any

Reduction = tuple[Callable[..., object], tuple[Any, ...]]


def reduce_generator(value: object) -> Reduction | None:
    """A library's global generator becomes the worker's own, and any other a new one with a seed of its own."""
    import numpy as np
    import torch

    for find_global in (_python_global, _numpy_global, _torch_global):
        if value is find_global():
            return find_global, ()
    if type(value) in (random.Random, np.random.RandomState):
        return type(value), ()
    if isinstance(value, np.random.Generator):
        return _new_numpy_generator, (type(value.bit_generator),)
    if isinstance(value, torch.Generator):
        return _new_torch_generator, (value.device,)
    return None


# `from random import random` gives a method of these.
def _python_global() -> object:
    return random.random.__self__  # type: ignore[attr-defined]


def _numpy_global() -> object:
    import numpy as np

    return np.random.rand.__self__  # type: ignore[attr-defined]


def _torch_global() -> object:
    import torch

    return torch.default_generator


def _new_numpy_generator(kind: Any) -> object:
    import numpy as np

    return np.random.Generator(kind())


def _new_torch_generator(device: Any) -> object:
    import torch

    generator = torch.Generator(device)
    generator.seed()
    return generator
