"""A sampler under transformers' evaluation loop, which needs all ranks to have batches equal in number and size."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object, send_to_device
from transformers.trainer_pt_utils import nested_concat

from torchdataxx._C import Sampler

_Batch = dict[str, Any]


class Evaluation:
    """A rank that has run out of batches repeats another's, and `gather` leaves out its results."""

    def __init__(self, sampler: Sampler, select: Callable[[_Batch], _Batch]) -> None:
        if not sampler._is_finite:
            raise ValueError("evaluation needs a sampler that ends, such as dataset.iterate()")
        self._sampler, self._select = sampler, select
        self._counting_ranks: list[int] = []

    def __iter__(self) -> Iterator[_Batch]:
        self._sampler.set_epoch(0)
        batches = map(self._select, self._sampler)
        while True:
            batch = next(batches, None)
            has_batch = gather_object([batch is not None])
            ranks = [rank for rank, has in enumerate(has_batch) if has]
            if not ranks:
                return
            # Without distribute(), all ranks have the same batch.
            self._counting_ranks = ranks if self._sampler._is_distributed else ranks[:1]
            if all(has_batch):
                yield batch or {}
            else:
                (borrowed,) = broadcast_object_list([send_to_device(batch, "cpu")], from_process=ranks[0])
                yield borrowed if batch is None else batch

    def gather(self, results: Any) -> Any:
        state = PartialState()
        if state.num_processes == 1:
            return results
        parts = gather_object([send_to_device(results, "cpu")])
        return send_to_device(
            functools.reduce(nested_concat, [parts[rank] for rank in self._counting_ranks]), state.device
        )
