"""Trains on a large Parquet corpus, through `table` and by streaming, and fails if it takes a tenth of that in memory.

What counts is the growth of anonymous memory. Mapped files don't: the system drops their pages when it needs room.
"""

import argparse
import io
import multiprocessing
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import soundfile
import torch

import torchdataxx as tdx
from torchdataxx import functional as F

CLIPS_IN_A_FILE, SAMPLES = 128, 160_000


def write_corpus(folder: Path, n_files: int) -> None:
    """Noise, so that Parquet can't compress it."""
    rng = np.random.default_rng(0)
    for number in range(n_files):
        clips = [io.BytesIO() for _ in range(CLIPS_IN_A_FILE)]
        for clip in clips:
            soundfile.write(clip, rng.integers(-30000, 30000, SAMPLES, np.int16), 16000, format="WAV")
        rows = pa.table({"audio": [{"bytes": clip.getvalue(), "path": "clip.wav"} for clip in clips]})
        pq.write_table(rows, folder / f"train-{number:05}.parquet", row_group_size=100)


def anonymous_bytes() -> int:
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def streaming(folder: str) -> tdx.Sampler:
    return tdx.list_shards(folder).permute_sample(seed=0, epochs=1).sample_shard()


def table(folder: str) -> tdx.Sampler:
    return tdx.corpora.table(folder).permute_sample(seed=0, epochs=1)


def train(items: Callable[[str], tdx.Sampler], folder: str) -> tuple[int, int]:
    """The clips of one epoch, and the most that memory grew."""
    model = torch.nn.Linear(400, 1)
    optimizer = torch.optim.SGD(model.parameters(), 1e-3)
    readings, done = [anonymous_bytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.005):
            readings.append(anonymous_bytes())

    threading.Thread(target=watch, daemon=True).start()
    n_clips = 0
    for batch in items(folder).map(F.read_audio_transform(mono=True)).batch(8).stack().queue(2):
        optimizer.zero_grad()
        model(batch["wave"].reshape(-1, 400)).square().mean().backward()
        optimizer.step()
        n_clips += len(batch["wave"])
    done.set()
    return n_clips, max(readings) - readings[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100, help="of 41 MB each; the disk needs room for them twice")
    n_files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as cache:
        os.environ["TORCHDATAXX_CACHE"] = cache
        write_corpus(Path(data), n_files)
        size = sum(file.stat().st_size for file in Path(data).iterdir())
        for items in streaming, table:
            name = items.__name__
            start = time.perf_counter()
            # A fresh process has no freed memory to use again.
            with multiprocessing.get_context("spawn").Pool(1) as process:
                n_clips, growth = process.apply(train, (items, data))
            print(
                f"{name}: {size / 1e6:.0f} MB in {time.perf_counter() - start:.0f} s, with {growth / 1e6:.0f} MB more"
            )
            if n_clips != n_files * CLIPS_IN_A_FILE or growth > size / 10:
                raise SystemExit(f"{name} gave {n_clips} clips, or took too much memory")


if __name__ == "__main__":
    main()
