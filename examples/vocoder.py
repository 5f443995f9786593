"""Trains a tiny vocoder on random crops of a wave and of the mel frames that match it."""

import statistics

import torch
from torch import nn

from torchdataxx import features
from torchdataxx import functional as F

from .common import command_line, descend

CROP, HOP = 8192, 256


def log_spectrum(wave: torch.Tensor) -> torch.Tensor:
    return torch.stft(wave, 512, window=torch.hann_window(512), return_complex=True).abs().clamp(min=1e-4).log()


def main() -> None:
    options = command_line(__doc__).parse_args()
    batches = (
        options.corpus.permute_sample(seed=0, epochs=1)
        .filter(F.in_range("duration", low=CROP / 22050))
        .map(F.read_audio_transform(mono=True, sample_rate=22050))
        .map(F.normalize_peak(0.95))
        .map(features.log_mel("hifigan"))
        .map(F.aligned_crop(CROP, HOP))
        .batch(4)
        .stack()
        .queue(n_threads=2, queue_size=4)
    )
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv1d(80, 64, 3, padding=1),
        nn.LeakyReLU(),
        nn.ConvTranspose1d(64, 16, 32, stride=16, padding=8),
        nn.LeakyReLU(),
        nn.ConvTranspose1d(16, 1, 32, stride=16, padding=8),
        nn.Flatten(),
    )
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    for epoch in range(options.epochs):
        losses = []
        for batch in batches:
            error = log_spectrum(model(batch["mel"].mT)) - log_spectrum(batch["wave"])
            losses.append(descend(optimizer, error.abs().mean()))
        print(f"epoch {epoch} loss {statistics.mean(losses):.3f}")


if __name__ == "__main__":
    main()
