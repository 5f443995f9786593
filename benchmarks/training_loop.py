"""How much feeding slows a small model whose steps are mostly Python, as a GPU's are when launches are the limit."""

import argparse
import functools
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from examples.demo import speak_corpus

from .loader import ours, peers
from .loader.corpus import prepare
from .loader.workloads import N_MELS, WORKLOADS, Batch
from .scaling import medians

SECONDS, LAYERS, WIDTH = 1.0, 200, 16


def steps_per_second(model: torch.nn.Module, batches: Iterator[Batch]) -> float:
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, foreach=False)

    def step() -> None:
        mel, _ = next(batches)
        optimizer.zero_grad()
        model(mel[:, 0]).square().mean().backward()
        optimizer.step()

    for _ in range(10):  # what was prefetched
        step()
    steps, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS:
        step()
        steps += 1
    time.sleep(0.5)  # while the loader fills its queue again
    return steps / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training_loop", description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path, help="a folder in LJSpeech's layout")
    options = parser.parse_args()
    peers.tune_process()
    layers = [torch.nn.Sequential(torch.nn.Linear(WIDTH, WIDTH), torch.nn.Tanh()) for _ in range(LAYERS)]
    model = torch.nn.Sequential(torch.nn.Linear(N_MELS, WIDTH), *layers)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = prepare(Path(scratch), options.corpus or speak_corpus(Path(scratch)), None, None)
        workload = WORKLOADS["mel"]
        feeds = {
            "From memory": itertools.repeat(next(ours.batches(workload, corpus))),
            "DataLoader": peers.dataloader(workload, corpus),
            "torchdataxx": ours.batches(workload, corpus),
        }
        turns = (functools.partial(steps_per_second, model, feed) for feed in feeds.values())
        rates = dict(zip(feeds, medians(*turns), strict=True))
        feeds.clear()
    print("| Fed by | Steps a second |\n| --- | ---: |")
    for name, rate in rates.items():
        print(f"| {name} | {rate:.1f} |")


if __name__ == "__main__":
    main()
