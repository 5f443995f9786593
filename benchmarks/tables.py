"""Batches from a Parquet file of FLAC clips, beside `datasets` in a `DataLoader`."""

import argparse
import io
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import soundfile
import torch

import torchdataxx as tdx
from torchdataxx import functional as F

BATCH, WORKERS = 16, 2


def compare(name: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """Medians of five, taken in turns."""
    times: list[list[float]] = [[], []]
    for _ in range(5):
        results = []
        for side, action in zip(times, (ours, theirs), strict=True):
            start = time.perf_counter()
            results.append(action())
            side.append(time.perf_counter() - start)
        if results[0] != results[1]:
            raise RuntimeError(f"{name}: the two sides disagree: {results}")
    mine, other = map(statistics.median, times)
    print(f"{name}: {mine:.2f} s against {other:.2f} s, {other / mine:.1f} times as fast")


def collate(rows: list[dict[str, Any]]) -> tuple[torch.Tensor, int]:
    waves = [torch.from_numpy(soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="float32")[0]) for row in rows]
    return torch.nn.utils.rnn.pad_sequence(waves, batch_first=True), sum(map(len, waves))


def parquet(folder: Path, clips: list[Path], n_rows: int) -> None:
    audio = [{"bytes": clip.read_bytes(), "path": clip.name} for clip in clips]
    columns = {"audio": [audio[n % len(audio)] for n in range(n_rows)], "text": ["A sentence."] * n_rows}
    file = folder / "train.parquet"
    datasets.Dataset.from_dict(columns).cast_column("audio", datasets.Audio(decode=False)).to_parquet(file)

    peer = datasets.Dataset.from_parquet(str(file), cache_dir=str(folder / "peer"))
    loader = torch.utils.data.DataLoader(
        peer, BATCH, shuffle=True, num_workers=WORKERS, collate_fn=collate, persistent_workers=True
    )
    items = tdx.corpora.table(file).permute_sample(seed=0, epochs=1).map(F.read_audio_transform(mono=True))
    batches = items.batch(BATCH).stack().queue(WORKERS)
    compare(
        "Parquet of FLAC clips to batches, beside datasets in a DataLoader",
        lambda: sum(int(batch["wave_lens"].sum()) for batch in batches),
        lambda: sum(n_samples for _, n_samples in loader),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flac", type=Path, help="a folder with mono FLAC clips, such as LibriSpeech")
    parser.add_argument("--clips", type=int, default=1600, help=f"in the Parquet file; a multiple of {BATCH}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TORCHDATAXX_CACHE"] = scratch
        parquet(Path(scratch), sorted(options.flac.rglob("*.flac")), options.clips)


if __name__ == "__main__":
    main()
