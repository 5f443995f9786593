"""A Python callable that holds the GIL for 2 ms an item: on two processes, and on two threads."""

import functools
import time
import timeit
from collections.abc import Callable
from typing import Any

import torch

import torchdataxx as tdx

from .scaling import medians

ITEM_SECONDS, BATCH_SIZE = 0.002, 16

Item = dict[str, Any]


def count_to(limit: int, item: Item) -> Item:
    total = 0
    for number in range(limit):
        total += number
    return item | {"total": total}


def two_milliseconds() -> Callable[[Item], Item]:
    trial = 100_000
    seconds = min(timeit.repeat(lambda: count_to(trial, {}), number=1, repeat=20))
    return functools.partial(count_to, round(trial * ITEM_SECONDS / seconds))


def items_per_second(batches: tdx.Sampler) -> float:
    """It starts with an empty queue, and leaves one, so that nothing is done outside the timed part."""
    start = time.perf_counter()
    count = sum(int(batch["total"].count_nonzero()) for batch in batches)
    return count / (time.perf_counter() - start)


def main() -> None:
    work = two_milliseconds()
    print("| Each item has | Items a second on 2 threads | With `processes=2` | Ratio |\n| --- | ---: | ---: | ---: |")
    for name, item in (("A line of text", {"text": "word " * 20}), ("10 s of audio", {"wave": torch.rand(160_000)})):
        items = tdx.immediate_dataset({str(number): item for number in range(64)}).permute_sample(seed=0, epochs=8)
        sides = [items.map(work, processes=processes).batch(BATCH_SIZE).stack().queue(2, 4) for processes in (0, 2)]
        for side in sides:
            items_per_second(side)  # starts the processes
        threads, processes = medians(*(functools.partial(items_per_second, side) for side in sides))
        print(f"| {name} | {threads:,.0f} | {processes:,.0f} | {processes / threads:.2f}× |", flush=True)


if __name__ == "__main__":
    main()
