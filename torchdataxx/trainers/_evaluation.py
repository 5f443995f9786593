"""A sampler under transformers' evaluation loop, which needs all ranks to have batches equal in number and size."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from accelerate.data_loader import DataLoaderStateMixin
from accelerate.state import GradientState, PartialState
from accelerate.utils import broadcast_object_list, gather_object, send_to_device
from transformers.trainer_pt_utils import nested_concat

from torchdataxx._C import Sampler

_Batch = dict[str, Any]


class Evaluation(DataLoaderStateMixin):  # type: ignore[misc]
    """A rank that has run out of batches repeats another's, and `gather` leaves out its results."""

    def __init__(self, sampler: Sampler, select: Callable[[_Batch], _Batch]) -> None:
        if not sampler._is_finite:
            raise ValueError("evaluation needs a sampler that ends, such as dataset.iterate()")
        self._sampler, self._select = sampler, select
        self._counting_ranks: list[int] = []
        self.gradient_state = GradientState()

    def __iter__(self) -> Iterator[_Batch]:
        """It tells Accelerate which batch is the last, since `batch_eval_metrics` computes its results then."""
        self.begin()
        try:
            for step, following in itertools.pairwise(itertools.chain(self._steps(), [None])):
                assert step
                batch, self._counting_ranks = step
                self.end_of_dataloader = following is None
                yield batch
        finally:
            self.end()

    def gather(self, results: Any) -> Any:
        state = PartialState()
        if state.num_processes == 1:
            return results
        parts = gather_object([send_to_device(results, "cpu")])
        joined = functools.reduce(nested_concat, [parts[rank] for rank in self._counting_ranks])
        return send_to_device(joined, state.device)

    def _steps(self) -> Iterator[tuple[_Batch, list[int]]]:
        """Each batch, with the ranks whose results count."""
        self._sampler.set_epoch(0)
        batches = map(self._select, self._sampler)
        while True:
            batch: Any = next(batches, None)
            has_batch = gather_object([batch is not None])
            ranks = [rank for rank, has in enumerate(has_batch) if has]
            if not ranks:
                return
            if not all(has_batch):
                (borrowed,) = broadcast_object_list([send_to_device(batch, "cpu")], from_process=ranks[0])
                batch = borrowed if batch is None else batch
            # Without distribute(), all ranks have the same batch.
            yield batch, ranks if self._sampler._is_distributed else ranks[:1]
