"""What it costs to plan bucketed batches of a large corpus, beside a plain Python loop that groups the same clips."""

import argparse
import json
import math
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import torchdataxx as tdx

MAX_TOTAL, WORLD_SIZE, STEPS = 200.0, 1024, 20


def write_manifest(folder: Path, durations: list[float]) -> Path:
    """Segments of one file, which is never read."""
    (folder / "speech.wav").touch()
    with (folder / "clips.jsonl").open("w") as manifest:
        for number, duration in enumerate(durations):
            row = {"audio_filepath": "speech.wav", "offset": 11 * number, "duration": duration, "text": "A sentence."}
            print(json.dumps(row), file=manifest)
    return folder / "clips.jsonl"


def group_in_python(durations: list[float], order: Iterable[int]) -> int:
    classes: defaultdict[int, list[int]] = defaultdict(list)
    batches = 0
    for row in order:
        number = math.ceil(math.log(durations[row], 1.05))
        classes[number].append(row)
        if len(classes[number]) >= MAX_TOTAL // 1.05**number:
            batches += 1
            del classes[number]
    return batches


def seconds(action: Callable[[], object], rounds: int = 3) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.planning", description=__doc__)
    parser.add_argument("--clips", type=int, default=5_000_000)
    n_clips = parser.parse_args().clips
    generator = random.Random(0)
    durations = [round(generator.triangular(1.1, 10.1, 8.5), 3) for _ in range(n_clips)]
    with tempfile.TemporaryDirectory() as scratch:
        corpus = tdx.corpora.jsonl(write_manifest(Path(scratch), durations))

    def batches(epochs: int | None) -> tdx.BatchSampler:
        return corpus.permute_sample(seed=0, epochs=epochs).bucket_by_duration(MAX_TOTAL)

    def report(what: str, ours: float, python: float) -> None:
        print(f"| {what} | {1000 * ours:,.1f} ms | {python / ours:.1f}× |", flush=True)

    print("| | Time | Against a Python loop |\n| --- | ---: | ---: |")
    counting = seconds(lambda: group_in_python(durations, range(n_clips)), rounds=1)
    report(f"`len()` of {n_clips:,} clips", seconds(lambda: len(batches(1))), counting)

    rank = batches(None).distribute(WORLD_SIZE // 2, WORLD_SIZE)
    rank.sample()
    step = seconds(rank.sample, STEPS)
    rows = generator.choices(range(n_clips), k=round(WORLD_SIZE * n_clips / len(batches(1))))
    report(f"One step on {WORLD_SIZE:,} ranks", step, seconds(lambda: group_in_python(durations, rows)))


if __name__ == "__main__":
    main()
