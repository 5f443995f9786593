"""One state for all ranks, for programs in which only rank 0 writes the checkpoint."""

from collections.abc import Mapping, Sequence
from typing import Any

from torchdataxx._C import BatchSampler, Sampler


class AllRanks:
    """Stands for a sampler in a checkpoint that one rank writes. Its state restores every rank, at any world size.

    Every rank must call `state_dict` at the same step.
    """

    def __init__(self, sampler: Sampler | BatchSampler) -> None:
        self.sampler = sampler

    def state_dict(self) -> dict[str, Any]:
        return gathered(self.sampler.state_dict())

    def load_state_dict(self, state_dict: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        self.sampler.load_state_dict(state_dict)


def gathered(state: dict[str, Any]) -> dict[str, Any]:
    """This rank's state, with the parts that only the other ranks have."""
    from torch import distributed

    if "ranks" not in state or not (distributed.is_available() and distributed.is_initialized()):
        return state
    parts: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(parts, state["ranks"])
    return state | {"ranks": {rank: own for part in parts for rank, own in part.items()}}
