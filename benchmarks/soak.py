"""Makes, breaks, restores and drops pipelines for a while, and fails if memory, threads or descriptors grow."""

import argparse
import contextlib
import gc
import itertools
import json
import logging
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import torchdataxx as tdx
from examples.demo import speak_corpus
from torchdataxx import functional as F

REPORTS = 10
ALLOWED_GROWTH = {"MB": 20, "threads": 0, "descriptors": 0}


def meddle(item: dict[str, Any], rng: np.random.Generator) -> dict[str, Any]:
    if rng.random() < 0.02:
        raise ValueError("a made-up failure")
    return item | {"wave": item["wave"] * rng.uniform(), "note": [object()]}


def pipeline(sources: list[tdx.Sampler], seed: int) -> tdx.Sampler:
    choose = random.Random(seed).choice
    items = choose(sources).map(
        F.read_audio_transform(mono=True, sample_rate=choose([None, 16000]), crop=choose([None, 8000]))
    )
    items = items.map(meddle, rng=True)
    items = choose(
        [items, items.skip_errors(None), items.filter(lambda item: len(item["wave"]) % 3), items.queue(2, 2)]
    )
    batches = choose(
        [
            items.map(tdx.text.phonemize_transform()).batch(4),
            items.map(F.resample(16000))
            .map(tdx.features.log_mel("whisper"))
            .bucket("duration", [(0, 2, 3), (2, 99, 2)]),
            items.segment_classwise("wave", "speaker", 4000).batch(8),
            items.rotary_cache("_ref", "speaker").bucket_by_duration(12),
        ]
    )
    return batches.stack().queue(random.randint(1, 6), random.randint(1, 4))


def exercise(sources: list[tdx.Sampler], seed: int) -> int:
    state, received = None, 0
    for _ in range(3):
        sampler = pipeline(sources, seed)
        if state:
            sampler.load_state_dict(json.loads(state))
        for _ in range(random.randint(1, 12)):
            with contextlib.suppress(tdx.PipelineError, StopIteration):
                received += bool(sampler.sample())
        state = json.dumps(sampler.state_dict())
    return received


def usage() -> dict[str, float]:
    gc.collect()
    status = dict(
        line.split()[:2] for line in Path("/proc/self/status").read_text().splitlines() if len(line.split()) > 1
    )
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    return {"MB": int(status["RssAnon:"]) // 1000, "threads": int(status["Threads:"]), "descriptors": descriptors}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = tdx.corpora.ljspeech(speak_corpus(Path(scratch)))
        tdx.save_shard(corpus, shard := f"{scratch}/rows.safetensors")
        shards = tdx.immediate_dataset({"only": {"path": shard, "id": 0}})
        sources = [
            corpus.permute_sample(seed=0, epochs=1),
            corpus.sample(seed=1),
            shards.sample(seed=2).sample_shard("path", "id", 5),
        ]
        seeds, received, samples = itertools.count(), 0, []
        for _ in range(REPORTS):
            deadline = time.monotonic() + 60 * minutes / REPORTS
            while time.monotonic() < deadline:
                received += exercise(sources, seed := next(seeds))
            samples.append(usage())
            print(f"{3 * (seed + 1):,} pipelines, {received:,} batches: {samples[-1]}", flush=True)
    for name, allowed in ALLOWED_GROWTH.items():
        early, late = (statistics.median(sample[name] for sample in part) for part in (samples[2:5], samples[-3:]))
        if late > early + allowed:
            sys.exit(f"{name} grew from {early} to {late}")


if __name__ == "__main__":
    main()
