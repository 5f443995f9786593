"""Trains a tiny recogniser with CTC under Lightning, and resumes from its last checkpoint if there is one.

python -m examples.ctc_lightning CORPUS --folder run
"""

import string
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn

import torchdataxx as tdx
from torchdataxx import features, text
from torchdataxx import functional as F

from .common import command_line

ALPHABET = ["<blank>", " ", "'", *string.ascii_uppercase]
STRIDE = 2


class Speech(lightning.LightningDataModule):
    def __init__(self, corpus: tdx.Dataset) -> None:
        super().__init__()
        self.training, self.validation = corpus.split(0.1)

    def train_dataloader(self) -> tdx.Sampler:
        batches = self.training.permute_sample(seed=0, epochs=1).bucket_by_duration(max_total=40.0).distribute()
        return self.prepared(batches).map(features.spec_augment()).stack().queue()

    def val_dataloader(self) -> tdx.Sampler:
        batches = self.validation.iterate().bucket_by_duration(max_total=40.0).distribute(even=False)
        return self.prepared(batches).stack().queue()

    def prepared(self, batches: tdx.BatchSampler) -> tdx.BatchSampler:
        return (
            batches.map(F.read_audio_transform(mono=True, sample_rate=16000))
            .map(features.log_mel("kaldi"))
            .map(lambda item: {"mel": item["mel"], "text": item["text"].upper()})
            .map(text.encode_characters_transform("text", "letters", ALPHABET, unknown="skip"))
        )


class Recogniser(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.GroupNorm(1, 80), nn.Conv1d(80, 64, 5, STRIDE, 2), nn.ReLU(), nn.Conv1d(64, len(ALPHABET), 5, 1, 2)
        )

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), 3e-3)

    def training_step(self, batch: dict[str, Any]) -> torch.Tensor:
        scores = self.layers(batch["mel"].mT).permute(2, 0, 1).log_softmax(-1)
        frames = (batch["mel_lens"] + STRIDE - 1) // STRIDE
        return nn.functional.ctc_loss(scores, batch["letters"], frames, batch["letters_lens"], zero_infinity=True)

    def validation_step(self, batch: dict[str, Any]) -> None:
        self.log("loss", self.training_step(batch), batch_size=len(batch["mel"]), sync_dist=True)

    def on_train_epoch_end(self) -> None:
        self.print(f"epoch {self.current_epoch} validation loss {self.trainer.callback_metrics['loss']:.3f}")


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--folder", type=Path, required=True, help="where the checkpoints go")
    options = parser.parse_args()
    torch.manual_seed(0)
    trainer = lightning.Trainer(
        max_epochs=options.epochs,
        callbacks=[ModelCheckpoint(options.folder, save_last=True)],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    last = options.folder / "last.ckpt"
    trainer.fit(Recogniser(), Speech(options.corpus), ckpt_path=last if last.exists() else None)


if __name__ == "__main__":
    main()
