"""The transforms behind `pin_memory()` and `to(device)`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import torch

Item = dict[str, Any]


def _for_tensors(change: Callable[[torch.Tensor], torch.Tensor], item: Item) -> Item:
    import torch

    return {name: change(value) if isinstance(value, torch.Tensor) else value for name, value in item.items()}


def pinner() -> Callable[[Item], Item]:
    """Without a GPU there is nothing to pin for, so the same pipeline also runs on a laptop."""
    import torch

    if not torch.cuda.is_available():
        return lambda item: item
    device = torch.cuda.current_device()

    def pin(item: Item) -> Item:
        with torch.cuda.device(device):  # or each rank's workers would open a context on GPU 0
            return _for_tensors(torch.Tensor.pin_memory, item)

    return pin


def mover(device: str | int | torch.device) -> Callable[[Item], Item]:
    import torch

    target = torch.empty(0, device=device).device  # it raises now if there is no such device, and settles the index
    if target.type != "cuda":
        return functools.partial(_for_tensors, lambda tensor: tensor.to(target))
    copies, training = torch.cuda.Stream(target), torch.cuda.current_stream(target)  # type: ignore[no-untyped-call]

    def copy(tensor: torch.Tensor) -> torch.Tensor:
        moved = tensor.to(target, non_blocking=True)
        moved.record_stream(training)  # its memory must not be reused while the training step still reads it
        return moved

    def move(item: Item) -> Item:
        with torch.cuda.stream(copies):
            moved = _for_tensors(copy, item)
        copies.synchronize()  # this worker waits, so the batch is whole when the consumer gets it
        return moved

    return move
