"""Streams padded batches of speech, and prints their shapes and the rate.

python -m examples.demo [CORPUS]

CORPUS is a folder in LJSpeech's layout. Without one, espeak-ng speaks a small corpus first.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torchdataxx as tdx
from torchdataxx import functional as F

SUBJECTS = ["The loader", "A patient engineer", "Every worker thread", "Nobody"]
PREDICATES = [
    "waits.",
    "reads the next file.",
    "pads a batch of short clips.",
    "keeps the whole machine busy all night long.",
]


def speak_corpus(folder: Path) -> Path:
    (folder / "wavs").mkdir()
    rows = []
    for number, words in enumerate(itertools.product(SUBJECTS, PREDICATES)):
        key, sentence = f"demo-{number:02}", " ".join(words)
        subprocess.run(["espeak-ng", "-v", "en-us", "-w", folder / "wavs" / f"{key}.wav", sentence], check=True)
        rows.append(f"{key}|{sentence}|{sentence}\n")
    (folder / "metadata.csv").write_text("".join(rows), encoding="utf-8")
    return folder


def stream(corpus: Path, seconds: float = 2.0) -> None:
    batches = (
        tdx.corpora.ljspeech(corpus)
        .permute_sample(seed=0)
        .map(F.read_audio_transform(mono=True))
        .batch(8)
        .stack()
        .queue(n_threads=min(8, os.cpu_count() or 1), queue_size=4)
    )
    print(batches)
    for batch in itertools.islice(batches, 3):
        print(f"wave {tuple(batch['wave'].shape)}  wave_lens {batch['wave_lens'].tolist()}")

    audio, start = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        batch = batches.sample()
        audio += float((batch["wave_lens"] / batch["sr"]).sum())
    print(f"{audio / elapsed:,.0f} seconds of audio per second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        stream(Path(sys.argv[1]) if len(sys.argv) > 1 else speak_corpus(Path(scratch)))
