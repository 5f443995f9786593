"""What the training examples share."""

import argparse
from pathlib import Path

import torch

import torchdataxx as tdx


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "corpus", type=open_corpus, help="a folder of LJSpeech, of LibriSpeech, or from `torchdataxx pack`"
    )
    parser.add_argument("--epochs", type=int, default=10)
    return parser


def open_corpus(folder: str) -> tdx.Dataset:
    if Path(folder, "shards.json").exists():
        return tdx.load_shards(folder)
    return tdx.corpora.ljspeech(folder) if Path(folder, "metadata.csv").exists() else tdx.corpora.librispeech(folder)


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> float:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
    return loss.item()
