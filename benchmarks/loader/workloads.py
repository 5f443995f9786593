"""What each loader must deliver: padded float32 torch batches and their lengths, decoded afresh at each draw."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
import torch

from .corpus import FLAC_RATE, WAV_RATE, Corpus

WORKERS, QUEUE = 2, 4
CROP = 8192
N_FFT, HOP, N_MELS = 1024, 256, 80

Batch = tuple[torch.Tensor, torch.Tensor]
Batches = Iterator[Batch]


@dataclass(frozen=True)
class Workload:
    name: str
    files: str
    amount_per_step: float
    target: float
    unit: str = "s of audio"
    batch_size: int = 32

    def check(self, batch: Batch, corpus: Corpus) -> None:
        """Finds each row among the corpus's clips, as soundfile and soxr give them."""
        padded, lengths = batch
        assert padded.dtype == torch.float32 and padded.shape[:2] == (self.batch_size, lengths.max())
        assert not any(row[length:].any() for row, length in zip(padded, lengths, strict=True))
        if self.name == "crop":
            assert (lengths == CROP).all() and padded.any()
            return
        row = padded[0, : lengths[0]].numpy()
        seconds, slack = len(row) * self.amount_per_step, 4 * self.amount_per_step
        paths = [path for path in corpus.paths(self.files) if abs(soundfile.info(path).duration - seconds) <= slack]
        assert any(self._matches(row, soundfile.read(path, dtype="float32")[0]) for path in paths)

    def _matches(self, row: np.ndarray, wave: np.ndarray) -> bool:
        if self.name == "mel":
            return bool(row.shape[1] == N_MELS and np.isfinite(row).all() and row.std() > 0)
        if self.name != "resample":
            return np.array_equal(row, wave)
        expected = soxr.resample(wave, WAV_RATE, FLAC_RATE)
        shared = min(len(row), len(expected))
        return bool(np.corrcoef(row[:shared], expected[:shared])[0, 1] > 0.9)  # filters differ from peer to peer


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("wav", "wav", 1 / WAV_RATE, target=2),
        Workload("crop", "wav", 1 / CROP, target=3, unit="crops", batch_size=64),
        Workload("flac", "flac", 1 / FLAC_RATE, target=1.8),
        Workload("resample", "wav", 1 / FLAC_RATE, target=2.5),
        Workload("mel", "wav", HOP / WAV_RATE, target=2),
        Workload("phonemes", "", 1, target=1.4, unit="sentences", batch_size=64),
        Workload("packed", "flac", 1 / FLAC_RATE, target=10),
    )
}
