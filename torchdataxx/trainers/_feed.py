"""A sampler as a trainer's loop sees it."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import Any

from torchdataxx._C import BatchSampler, Sampler, _Checkpoint

# More than any trainer fetches before it has trained on the first.
_MOST_BATCHES_AHEAD = 8


class Feed:
    """Trainers ask for `len()` once, and then end every epoch by that count. But a resumed epoch can have another count
    if the batches or the ranks have changed, and so can each epoch of some pipelines. So each loop over a feed has just
    that count, and goes on where the last one ended, if need be in the sampler's next epoch. No batch is then lost.
    """

    _places: deque[_Checkpoint]  # where it was put, and after each of the latest batches
    n_drawn: int

    def __init__(self, sampler: Sampler | BatchSampler, loader: Any) -> None:
        """`loader` is the sampler, or a DataLoader around it."""
        self.stream, self.loader = sampler, loader
        try:
            self._length: int | None = len(loader)
        except TypeError:
            self._length = None
        self._n_done = 0
        self.restart()

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("this sampler has no len()")
        return self._length

    def __iter__(self) -> Iterator[Any]:
        if not self._length:
            return self._batches()
        n_done, self._n_done = self._n_done, 0
        return islice(self._batches(), self._length - n_done % self._length)

    def restart(self, n_done: int = 0) -> None:
        """Goes on from wherever the sampler has just been put, which is `n_done` batches into the trainer's epoch."""
        self._places = deque([self.stream._checkpoint()], maxlen=_MOST_BATCHES_AHEAD + 1)
        self._n_done, self.n_drawn = n_done, 0

    def end_epoch(self, n_batches: int) -> None:
        """The trainer has ended an epoch after that many batches. If it stopped short, the next is a new one."""
        stopped_short = self._length is None or n_batches < self._length
        if self.stream._is_finite and stopped_short and not self._was_moved():
            self.stream.set_epoch(self._places[-1].epoch + 1)
            self.restart()

    def state_dict(self, n_ahead: int = 0) -> dict[str, Any]:
        """As it was before the last `n_ahead` batches were drawn."""
        return self.stream._state_dict_at(self._places[-1 - min(n_ahead, len(self._places) - 1)])

    def _was_moved(self) -> bool:
        """Whether the program has called `set_epoch` or `load_state_dict`, which always win."""
        return self.stream._checkpoint().n_moves != self._places[-1].n_moves

    def _batches(self) -> Iterator[Any]:
        if self._was_moved():
            self.restart()
        elif self.stream._is_finite:
            self.stream._return_to(self._places[-1])  # or a new loop would leave the rest of the epoch out
        while True:
            for batch in self.loader:
                self.n_drawn += 1
                self._places.append(self.stream._checkpoint())
                yield batch
            if not self._length:
                return
