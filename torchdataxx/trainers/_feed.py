"""A sampler as a trainer's loop sees it."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from torchdataxx._C import BatchSampler, Sampler, _Checkpoint

# More than any trainer fetches before it has trained on the first.
_MOST_BATCHES_AHEAD = 8


class Feed:
    """Trainers ask for `len()` once, and then end every epoch by that count. But a resumed epoch can have another count
    if the batches or the ranks have changed, and so can each epoch of some pipelines. So a feed with a length never
    ends: it goes on into the sampler's next epoch, and no batch is lost or missing wherever the trainer cuts it.
    """

    _loop: Iterator[Any] | None
    _places: deque[_Checkpoint]  # where it was put, and after each of the latest batches
    n_drawn: int

    def __init__(self, sampler: Sampler | BatchSampler, loader: Any) -> None:
        """`loader` is the sampler, or a DataLoader around it."""
        self.stream, self.loader = sampler, loader
        try:
            self._length: int | None = len(self.loader)
        except TypeError:
            self._length = None
        self.restart()

    def __len__(self) -> int:
        if self._length is None:
            raise TypeError("this sampler has no len()")
        return self._length

    def __iter__(self) -> Iterator[Any]:
        while True:
            self._loop = iter(self.loader) if self._loop is None else self._loop
            for batch in self._loop:
                self.n_drawn += 1
                self._places.append(self.stream._checkpoint())
                yield batch
            self._loop = None
            if not self._length:
                return

    def restart(self) -> None:
        """Goes on from wherever the sampler has just been put."""
        self._loop = None
        self._places = deque([self.stream._checkpoint()], maxlen=_MOST_BATCHES_AHEAD + 1)
        self.n_drawn = 0

    def end_epoch(self, n_batches: int) -> None:
        """The trainer has ended an epoch after that many batches. If it stopped short, the next is a new one."""
        if self.stream._is_finite and (self._length is None or n_batches < self._length):
            self.stream.set_epoch(self._places[-1].epoch + 1)
            self.restart()

    def state_dict(self, n_ahead: int = 0) -> dict[str, Any]:
        """As it was before the last `n_ahead` batches were drawn."""
        return self.stream._state_dict_at(self._places[-1 - min(n_ahead, len(self._places) - 1)])
