"""How the rate grows with the number of workers when each read of a file takes 20 ms. It needs Linux and `cc`."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torchdataxx as tdx
from examples.demo import speak_corpus
from torchdataxx import functional as F
from torchdataxx._cores import core_count

from .loader.corpus import prepare
from .scaling import medians

READ_MICROSECONDS, SECONDS = 20_000, 0.7
THREADS = (1, 4, 16, 64, 256)


def clips_per_second(folder: tdx.Dataset, n_threads: int) -> float:
    read = F.read_audio_transform(mono=True)
    with folder.permute_sample(seed=0).map(read).batch(4).stack().queue(n_threads, 4) as batches:
        for _ in range(n_threads):  # so that every worker is under way
            batches.sample()
        before, start = batches.stats().stages[1].items, time.perf_counter()
        while time.perf_counter() - start < SECONDS:
            batches.sample()
        return (batches.stats().stages[1].items - before) / (time.perf_counter() - start)


def print_rates(files: Path, threads: tuple[int, ...]) -> None:
    clips = tdx.immediate_dataset({file.name: {"path": str(file)} for file in files.iterdir()})
    rates = medians(*(functools.partial(clips_per_second, clips, count) for count in threads))
    print("".join(f" {rate:,.0f} |" for rate in rates), end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.slow_storage", description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder in LJSpeech's layout")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)  # in the process whose reads are slow
    options = parser.parse_args()
    if options.measure:
        return print_rates(options.measure, THREADS)
    with tempfile.TemporaryDirectory() as scratch:
        files = prepare(Path(scratch), options.corpus or speak_corpus(Path(scratch)), None, None).folder("flac")
        library, source = f"{scratch}/slow_reads.so", Path(__file__).with_name("slow_reads.c")
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-DMICROSECONDS={READ_MICROSECONDS}", "-o", library, source], check=True
        )
        print("| `n_threads` |", *(f"{count} |" for count in THREADS), "No delay |")
        print("| --- |", "---: | " * (len(THREADS) + 1))
        print("| FLAC clips a second |", end="", flush=True)
        command = [sys.executable, "-m", __spec__.name, "--measure", str(files)]
        subprocess.run(command, env=os.environ | {"LD_PRELOAD": library}, check=True)
        print_rates(files, (core_count(),))
        print()


if __name__ == "__main__":
    main()
