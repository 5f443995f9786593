"""The transforms behind `pin_memory()` and `to(device)`."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._torch_internals import note_fresh

if TYPE_CHECKING:
    import torch

Item = dict[str, Any]


def _for_tensors(change: Callable[[torch.Tensor], torch.Tensor], item: Item) -> Item:
    """`change` returns its argument, or a copy."""
    import torch

    changed = dict(item)
    for name, value in item.items():
        if isinstance(value, torch.Tensor):
            changed[name] = change(value)
            if changed[name] is not value:
                note_fresh(changed[name])  # or the engine would copy it again
    return changed


def pinner() -> Callable[[Item], Item]:
    """Without a GPU there is nothing to pin for, so the same pipeline also runs on a laptop."""
    import torch

    if not torch.cuda.is_available():
        return lambda item: item
    device = torch.cuda.current_device()

    def pin(item: Item) -> Item:
        with torch.cuda.device(device):  # or each rank's workers would open a context on GPU 0
            return _for_tensors(lambda tensor: tensor.contiguous().pin_memory(), item)

    return pin


def _existing_device(device: str | int | torch.device) -> torch.device:
    """With its index, since "cuda" would mean GPU 0 to a worker. It raises if there is no such device."""
    import torch

    return torch.empty(0, device=device).device


def mover(device: str | int | torch.device) -> Callable[[Item], Item]:
    import torch

    target = _existing_device(device)
    if target.type != "cuda":
        return functools.partial(_for_tensors, lambda tensor: tensor.to(target))
    copies, training = torch.cuda.Stream(target), torch.cuda.current_stream(target)  # type: ignore[no-untyped-call]

    def copy(tensor: torch.Tensor) -> torch.Tensor:
        moved = tensor.to(target, non_blocking=True)
        moved.record_stream(training)  # its memory must not be reused while the training step still reads it
        return moved

    def move(item: Item) -> Item:
        # A new thread is on GPU 0. Changing streams touches the current device, which would open a context there.
        with torch.cuda.device(target), torch.cuda.stream(copies):
            moved = _for_tensors(copy, item)
            copies.synchronize()  # this worker waits, so the batch is whole when the consumer gets it
        return moved

    return move
