"""Trains a tiny model to predict mel frames from phonemes, which it spreads evenly over the clip."""

import statistics

import torch
from torch import nn

from torchdataxx import features, text
from torchdataxx import functional as F

from .common import command_line, descend


class TextToMel(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.phones = nn.Embedding(text.n_symbol, width)
        self.extras = nn.Linear(text.n_extra, width)
        self.decoder = nn.Sequential(nn.Conv1d(width, width, 9, padding=4), nn.ReLU(), nn.Conv1d(width, 80, 1))

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        tokens = self.phones(batch["phone"]) + self.extras(batch["extra"].float())
        progress = torch.arange(batch["mel"].size(1)) / batch["mel_lens"][:, None]
        position = (progress.clamp(max=0.999) * batch["phone_lens"][:, None]).long()
        frames: torch.Tensor = self.decoder(tokens.take_along_dim(position[..., None], dim=1).mT)
        return frames.mT


def main() -> None:
    options = command_line(__doc__).parse_args()
    batches = (
        options.corpus.permute_sample(seed=0, epochs=1)
        .bucket_by_duration(max_total=40.0)
        .map(F.read_audio_transform(mono=True, sample_rate=22050))
        .map(features.log_mel("hifigan"))
        .map(text.phonemize_transform("text", "ipa", lower=True))
        .map(text.encode_ipa_transform("ipa", "phone", "extra", "n_phone"))
        .map(F.select(["mel", "phone", "extra"]))
        .stack()
        .queue(n_threads=2, queue_size=4)
    )
    torch.manual_seed(0)
    model = TextToMel()
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for epoch in range(options.epochs):
        losses = []
        for batch in batches:
            is_real = torch.arange(batch["mel"].size(1)) < batch["mel_lens"][:, None]
            losses.append(descend(optimizer, (model(batch) - batch["mel"])[is_real].abs().mean()))
        print(f"epoch {epoch} loss {statistics.mean(losses):.3f}")
    print(batches.stats())


if __name__ == "__main__":
    main()
