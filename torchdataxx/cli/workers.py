"""Running work on this machine's threads. Decoding, checksums and writing all release the GIL."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from torchdataxx._cores import core_count
from torchdataxx.cli.jobs import Job, Outcome, pack_shard

_In = TypeVar("_In")
_Out = TypeVar("_Out")


@contextmanager
def _threads(count: int) -> Iterator[ThreadPoolExecutor]:
    """After an error or Ctrl-C, work that hasn't started is dropped."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _in_order(
    pool: ThreadPoolExecutor, function: Callable[[_In], _Out], inputs: Iterable[_In], ahead: int, chunk: int
) -> Iterator[_Out]:
    """As `pool.map`, but it takes only `ahead` chunks of the inputs ahead of the results."""
    inputs = iter(inputs)
    pending: deque[Future[list[_Out]]] = deque()
    while part := list(islice(inputs, chunk)):
        pending.append(pool.submit(list, map(function, part)))
        if len(pending) >= ahead:
            yield from pending.popleft().result()
    while pending:
        yield from pending.popleft().result()


def ordered_map(
    function: Callable[[_In], _Out], inputs: Iterable[_In], n_threads: int, chunk: int = 1
) -> Iterator[_Out]:
    with _threads(n_threads) as pool:
        yield from _in_order(pool, function, inputs, 4 * n_threads, chunk)


def on_threads(jobs: Iterable[Job], n_threads: int | None, advance: Callable[[int], None]) -> Iterator[Outcome]:
    """All threads decode, even for a single shard. A few shards are in hand, so that writing overlaps decoding."""
    n_threads = n_threads or core_count()
    n_shards = 2 + n_threads // 8

    with _threads(n_shards) as writers, _threads(n_threads) as decoders:

        def run(job: Job) -> Outcome:
            remaining = len(job.items)

            def map_clips(function: Callable[[str], Any], keys: Iterable[str]) -> Iterator[Any]:
                nonlocal remaining
                for result in _in_order(decoders, function, keys, 4 * n_threads, chunk=4):
                    remaining -= 1
                    advance(1)
                    yield result

            outcome = pack_shard(job, map_clips)
            advance(remaining)
            return outcome

        yield from _in_order(writers, run, jobs, n_shards + 1, chunk=1)
