"""What each loader must deliver: padded float32 torch batches and their lengths, decoded afresh at each draw."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
import torch

from .corpus import FLAC_RATE, RATES, WAV_RATE, Corpus

WORKERS, QUEUE = 2, 4
CROP = 8192
N_FFT, HOP, N_MELS = 1024, 256, 80
SHORT_WINDOW, SHORT_HOP, WHISPER_FRAMES = 400, 160, 3000
SPEEDS, NOISY_SHARE = [0.9, 1.0, 1.1], 0.5

Batch = tuple[torch.Tensor, torch.Tensor]
Batches = Iterator[Batch]


@dataclass(frozen=True)
class Workload:
    name: str
    files: str
    amount_per_step: float
    unit: str = "s of audio"
    batch_size: int = 32
    gives_features: bool = False
    resamples_from: int | None = None

    def amount(self, batch: Batch) -> float:
        padded, lengths = batch
        return len(padded) if self.unit == "clips" else int(lengths.sum()) * self.amount_per_step

    def check(self, batch: Batch, corpus: Corpus) -> None:
        """Finds a row among the corpus's clips, as soundfile and soxr give them. Of features it checks the form."""
        padded, lengths = batch
        steps = WHISPER_FRAMES if self.name == "whisper" else lengths.max()
        assert padded.dtype == torch.float32 and padded.shape[:2] == (self.batch_size, steps)
        if self.name != "whisper":
            assert not any(row[length:].any() for row, length in zip(padded, lengths, strict=True))
        row = padded[0, : lengths[0]].numpy()
        if self.gives_features:
            assert row.shape[1] == N_MELS and np.isfinite(row).all() and row.std() > 0
        elif self.name == "crop":
            assert (lengths == CROP).all() and padded.any()
        else:
            seconds, slack = len(row) * self.amount_per_step, 4 * self.amount_per_step
            paths = [path for path in corpus.paths(self.files) if abs(soundfile.info(path).duration - seconds) <= slack]
            assert any(self._matches(row, soundfile.read(path, dtype="float32")[0]) for path in paths)

    def _matches(self, row: np.ndarray, wave: np.ndarray) -> bool:
        if not self.resamples_from:
            return np.array_equal(row, wave)
        expected = soxr.resample(wave, self.resamples_from, FLAC_RATE)
        shared = min(len(row), len(expected))
        return bool(np.corrcoef(row[:shared], expected[:shared])[0, 1] > 0.9)  # filters differ from peer to peer


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("wav", "wav", 1 / WAV_RATE),
        Workload("crop", "wav", 1 / CROP, unit="crops", batch_size=64),
        Workload("flac", "flac", 1 / FLAC_RATE),
        Workload("resample", "wav", 1 / FLAC_RATE, resamples_from=WAV_RATE),
        Workload("mel", "wav", HOP / WAV_RATE, gives_features=True),
        Workload("asr", "flac", SHORT_HOP / FLAC_RATE, gives_features=True),
        Workload("whisper", "flac", SHORT_HOP / FLAC_RATE, unit="clips", gives_features=True),
        Workload("mp3", "mp3", 1 / FLAC_RATE, resamples_from=RATES["mp3"]),
        Workload("opus", "opus", 1 / FLAC_RATE, resamples_from=RATES["opus"]),
        Workload("parquet", "flac", 1 / FLAC_RATE),
        Workload("packed", "flac", 1 / FLAC_RATE),
        Workload("phonemes", "", 1, unit="sentences", batch_size=64),
    )
}
