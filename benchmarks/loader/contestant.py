"""One loader on one workload, in a process of its own that idles between its turns."""

import contextlib
import itertools
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from . import ours, peers
from .corpus import Corpus
from .workloads import Workload

OURS = "torchdataxx"
PREFETCHED = 10  # more batches than any loader keeps ready


class Contestant:
    def __init__(self, name: str, workload: Workload, corpus: Corpus) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, name, workload, corpus))
        self._process.start()
        theirs.close()
        self._idle_bytes: int = self._pipe.recv()
        self.rates: list[float] = []
        self.busy_rates: list[float] = []
        self.peak_bytes = 0

    def take_turn(self, seconds: float, is_busy: bool = False) -> None:
        """`is_busy` adds a thread that runs Python all the while."""
        self._pipe.send((seconds, is_busy))
        (self.busy_rates if is_busy else self.rates).append(self._pipe.recv())
        _wait_until_idle()
        self.peak_bytes = max(self.peak_bytes, _memory(self._process.pid) - self._idle_bytes)

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid or 0, signal.SIGKILL)
        self._process.join()


def _serve(pipe: Connection, name: str, workload: Workload, corpus: Corpus) -> None:
    os.setpgrp()  # so that its workers end with it
    if name != OURS:
        peers.tune_process()
    idle_bytes = _memory(os.getpid())
    amounts = _amounts(name, workload, corpus)
    next(amounts)
    pipe.send(idle_bytes)
    while True:
        seconds, is_busy = pipe.recv()
        with busy_thread() if is_busy else contextlib.nullcontext():
            rate = _rate(amounts, seconds)
        pipe.send(rate)


def _rate(amounts: Iterator[float], seconds: float) -> float:
    sum(itertools.islice(amounts, PREFETCHED))
    total, start = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        total += next(amounts)
    return total / elapsed


@contextlib.contextmanager
def busy_thread() -> Iterator[None]:
    is_done = threading.Event()

    def spin() -> None:
        while not is_done.is_set():
            pass

    thread = threading.Thread(target=spin)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def _amounts(name: str, workload: Workload, corpus: Corpus) -> Iterator[float]:
    """The size of each batch in the workload's unit, once the first has been checked."""
    batches: Iterator[Any]
    if workload.name == "phonemes":
        batches = (ours.phonemes if name == OURS else peers.phonemizer)(workload, corpus)
        assert next(batches) == peers.phonemize(corpus.sentences()[: workload.batch_size])
        return map(len, batches)
    batches = (ours.batches if name == OURS else peers.AUDIO_PEERS[name])(workload, corpus)
    workload.check(next(batches), corpus)
    return map(workload.amount, batches)


def _wait_until_idle() -> None:
    """A loader goes on to fill its queue, which must not fall into the next one's turn."""

    def busy_ticks() -> int:
        user, nice, system = Path("/proc/stat").read_text().split()[1:4]
        return int(user) + int(nice) + int(system)

    for _ in range(30):
        before = busy_ticks()
        time.sleep(0.1)
        if busy_ticks() - before <= 2:
            return


def _memory(pid: int | None) -> int:
    """The bytes of a process and its children that are not files' pages. Shared pages count once in all."""
    fields = dict(line.split()[:2] for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()[1:])
    children = [
        int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
    ]
    return 1024 * (int(fields["Pss_Anon:"]) + int(fields["Pss_Shmem:"])) + sum(map(_memory, children))
