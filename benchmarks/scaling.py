"""How the rate changes with the number of workers, and beside a training loop that holds the GIL."""

import argparse
import functools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torchdataxx as tdx
from examples.demo import speak_corpus
from torchdataxx import functional as F

from .loader.corpus import prepare

ROUNDS, SECONDS = 5, 0.6

GROUPINGS: dict[str, Callable[[tdx.Sampler], tdx.BatchSampler]] = {
    "batch": lambda items: items.batch(16),
    "filter": lambda items: items.filter(F.in_range("wave", low=32000)).batch(16),
    "bucket": lambda items: items.bucket("duration", [(0, 5, 16), (5, 1000, 16)]),
    "segment": lambda items: items.segment("wave", 32000).batch(16),
}


def items_per_second(
    batches: tdx.Sampler, meanwhile: Callable[[float], None] | None = None, warm_up: int = 3, seconds: float = SECONDS
) -> float:
    """Counts the files that workers decode, so that what was prefetched doesn't count."""
    with batches:
        for _ in range(warm_up):
            batches.sample()
        before, start = batches.stats().stages[1].items, time.perf_counter()
        if meanwhile:
            meanwhile(seconds)
        while time.perf_counter() - start < seconds:
            batches.sample()
        return (batches.stats().stages[1].items - before) / (time.perf_counter() - start)


def spin(seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        pass


def medians(*sides: Callable[[], float]) -> list[float]:
    return [
        statistics.median(rates) for rates in zip(*([side() for side in sides] for _ in range(ROUNDS)), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder in LJSpeech's layout")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = prepare(Path(scratch), options.corpus or speak_corpus(Path(scratch)), None, None)
        items = tdx.corpora.folder(corpus.folder("flac")).permute_sample(seed=0).map(F.read_audio_transform(mono=True))

        print("| FLAC decoding upstream of | 2 workers / 1 | 16 / 2 | 64 / 2 |\n| --- | ---: | ---: | ---: |")
        for name, group in GROUPINGS.items():
            pipelines = [group(items).stack().queue(n_threads, 4) for n_threads in (1, 2, 16, 64)]
            one, two, sixteen, many = medians(
                *(functools.partial(items_per_second, pipeline) for pipeline in pipelines)
            )
            print(f"| `{name}` | {two / one:.2f}× | {sixteen / two:.2f}× | {many / two:.2f}× |", flush=True)

        # One worker, so that the busy loop has a core of its own, and a queue that the worker cannot fill meanwhile.
        ahead = items.batch(16).stack().map(F.select(["wave_lens"])).queue(1, 100_000)
        busy, idle = medians(lambda: items_per_second(ahead, spin), lambda: items_per_second(ahead, time.sleep))
        print(f"\nWhile Python holds the GIL, a worker runs at {busy / idle:.2f}× its rate beside a sleeping one.")


if __name__ == "__main__":
    main()
