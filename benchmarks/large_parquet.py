"""Trains on a Parquet corpus, through `table` and by streaming, with the system allowing a tenth of that in memory.

The limit is RLIMIT_DATA, beyond what the process holds after training on one file. It counts all memory that is private
and writable, used or not. Mapped files don't count: the system drops their pages when it needs room.
"""

import argparse
import io
import multiprocessing
import os
import re
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import torch

import torchdataxx as tdx
from torchdataxx import functional as F

CLIPS_IN_A_FILE, SAMPLES = 16, 80_000


def write_corpus(folder: Path, n_files: int) -> None:
    """Noise, so that Parquet can't compress it."""
    folder.mkdir()
    rng = np.random.default_rng(0)
    for number in range(n_files):
        clips = [io.BytesIO() for _ in range(CLIPS_IN_A_FILE)]
        for clip in clips:
            soundfile.write(clip, rng.integers(-30000, 30000, SAMPLES, np.int16), 16000, format="WAV")
        rows = pa.table({"audio": [{"bytes": clip.getvalue(), "path": "clip.wav"} for clip in clips]})
        pq.write_table(rows, folder / f"train-{number:05}.parquet")


def allow_only(n_bytes: int) -> None:
    held = int(re.findall(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10
    resource.setrlimit(resource.RLIMIT_DATA, (held + n_bytes, held + n_bytes))


def streaming(folder: str) -> tdx.Sampler:
    return tdx.list_shards(folder).permute_sample(seed=0, epochs=1).sample_shard()


def table(folder: str) -> tdx.Sampler:
    return tdx.corpora.table(folder).permute_sample(seed=0, epochs=1)


def in_memory(folder: str) -> tdx.Sampler:
    """Holding a fifth of the corpus must fail, or the limit proves nothing."""
    files = [pq.ParquetFile(file).read(use_threads=False) for file in sorted(Path(folder).iterdir())[::5]]
    return tdx.corpora.table(pa.concat_tables(files)).permute_sample(seed=0, epochs=1)


def train(items: tdx.Sampler) -> int:
    """The clips of one epoch."""
    model = torch.nn.Linear(400, 1)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)
    n_clips = 0
    for batch in items.map(F.read_audio_transform(mono=True)).batch(4).stack().queue(2):
        optimizer.zero_grad()
        model(batch["wave"].reshape(-1, 400)).square().mean().backward()
        optimizer.step()
        n_clips += len(batch["wave"])
    return n_clips


def train_within(limit: int, items: Callable[[str], tdx.Sampler], corpus: str, warm_up: str) -> int | None:
    """None if memory runs out."""
    train(items(warm_up))
    allow_only(limit)
    try:
        return train(items(corpus))
    except MemoryError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=400, help="of 2.6 MB each; the disk needs room for them twice")
    n_files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        corpus, warm_up = Path(scratch, "corpus"), Path(scratch, "warm-up")
        os.environ["TORCHDATAXX_CACHE"] = scratch
        # Arrow's allocator would reserve a gigabyte in the warm-up, and then use it past the limit.
        os.environ["MIMALLOC_ARENA_RESERVE"] = "0"
        write_corpus(corpus, n_files)
        write_corpus(warm_up, 1)
        size = sum(file.stat().st_size for file in corpus.iterdir())
        print(f"{size / 1e6:.0f} MB of Parquet, with {size / 1e7:.0f} MB allowed")
        n_clips = n_files * CLIPS_IN_A_FILE
        for items, expected in (streaming, n_clips), (table, n_clips), (in_memory, None):
            start = time.perf_counter()
            # A fresh process has no freed memory to use again.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                result = process.submit(train_within, size // 10, items, str(corpus), str(warm_up)).result()
            outcome = "ran out of memory" if result is None else f"trained on {result:,} clips"
            print(f"{items.__name__}: {outcome} in {time.perf_counter() - start:.0f} s")
            if result != expected:
                raise SystemExit(1)


if __name__ == "__main__":
    main()
