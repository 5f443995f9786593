"""Trains a tiny recogniser with CTC on several ranks, and resumes from its checkpoint if there is one.

torchrun --standalone --nproc-per-node 2 -m examples.ctc CORPUS --checkpoint ctc.pt
"""

import string
from pathlib import Path
from typing import Any

import torch
from torch import distributed, nn

import torchdataxx as tdx
from torchdataxx import features, text
from torchdataxx import functional as F

from .common import command_line, descend

ALPHABET = ["<blank>", " ", "'", *string.ascii_uppercase]
STRIDE = 2


def training_batches(corpus: tdx.Dataset) -> tdx.Sampler:
    return (
        corpus.permute_sample(seed=0, epochs=1)
        .map(F.change_speed([0.9, 1.0, 1.1]))
        .bucket_by_duration(max_total=30.0)
        .distribute()
        .map(F.read_audio_transform(mono=True, sample_rate=16000))
        .map(features.log_mel("kaldi"))
        .map(features.spec_augment())
        .map(lambda item: {"key": item["key"], "mel": item["mel"], "text": item["text"].upper()})
        .map(text.encode_characters_transform("text", "letters", ALPHABET, unknown="skip"))
        .stack()
        .queue()
    )


def ctc_loss(model: nn.Module, batch: dict[str, Any]) -> torch.Tensor:
    scores = model(batch["mel"].mT).permute(2, 0, 1).log_softmax(-1)
    frames = (batch["mel_lens"] + STRIDE - 1) // STRIDE
    return nn.functional.ctc_loss(scores, batch["letters"], frames, batch["letters_lens"], zero_infinity=True)


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--checkpoint", type=Path, required=True)
    options = parser.parse_args()
    distributed.init_process_group("gloo")
    rank = distributed.get_rank()

    torch.manual_seed(0)
    layers = [nn.GroupNorm(1, 80), nn.Conv1d(80, 64, 5, STRIDE, 2), nn.ReLU(), nn.Conv1d(64, len(ALPHABET), 5, 1, 2)]
    model = nn.parallel.DistributedDataParallel(nn.Sequential(*layers))
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    batches = training_batches(options.corpus)

    # The loader is saved like the model and the optimiser, and rank 0's state restores every rank.
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "batches": batches}
    if options.checkpoint.exists():
        for name, state in torch.load(options.checkpoint).items():
            parts[name].load_state_dict(state)

    for epoch in range(batches.epoch, options.epochs):
        batches.set_epoch(epoch)
        for batch in batches:
            loss = descend(optimizer, ctc_loss(model, batch))
            print(f"rank {rank} epoch {epoch} loss {loss:.3f} on {','.join(batch['key'])}\n", end="", flush=True)
            if rank == 0:
                partial = options.checkpoint.with_suffix(".partial")
                torch.save({name: part.state_dict() for name, part in parts.items()}, partial)
                partial.replace(options.checkpoint)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
