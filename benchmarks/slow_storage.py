"""How the rate grows with the number of workers when storage takes 20 ms a file. It needs Linux and `cc`."""

import argparse
import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import torchdataxx as tdx
from torchdataxx import functional as F
from torchdataxx._cores import core_count

from .scaling import items_per_second, medians

MICROSECONDS, SECONDS = 20_000, 0.7
THREADS = (1, 4, 16, 32, 64)


def clips_per_second(clips: tdx.Dataset, n_threads: int) -> float:
    read = F.read_audio_transform(mono=True)
    batches = clips.permute_sample(seed=0).map(read).batch(4).stack().queue(n_threads, 4)
    return items_per_second(batches, warm_up=n_threads, seconds=SECONDS)  # once every worker is under way


def print_rates(folder: Path, threads: tuple[int, ...]) -> None:
    files = sorted(folder.rglob("*.flac"))[:512]
    clips = tdx.immediate_dataset({str(file): {"path": str(file)} for file in files})
    rates = medians(*(functools.partial(clips_per_second, clips, count) for count in threads))
    print("".join(f" {rate:,.0f} |" for rate in rates), end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.slow_storage", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder with FLAC files, such as LibriSpeech")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)  # in the process with slow reads
    options = parser.parse_args()
    if options.measure:
        return print_rates(options.folder, THREADS)
    with tempfile.TemporaryDirectory() as scratch:
        library, source = f"{scratch}/slow_reads.so", Path(__file__).with_name("slow_reads.c")
        subprocess.run(["cc", "-shared", "-fPIC", f"-DMICROSECONDS={MICROSECONDS}", "-o", library, source], check=True)
        print("| `n_threads` |", *(f"{count} |" for count in THREADS), "With no delay |")
        print("| --- |" + " ---: |" * (len(THREADS) + 1))
        print("| FLAC clips a second |", end="", flush=True)
        command = [sys.executable, "-m", "benchmarks.slow_storage", "--measure", str(options.folder)]
        subprocess.run(command, env=os.environ | {"LD_PRELOAD": library}, check=True)
    print_rates(options.folder, (core_count(),))
    print()


if __name__ == "__main__":
    main()
