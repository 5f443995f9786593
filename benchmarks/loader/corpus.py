"""The files that every loader reads: copies of the user's clips, too many to fit in the processor's cache."""

import itertools
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import soundfile
import soxr

import torchdataxx as tdx

CLIPS, SENTENCES = 512, 6000
WAV_RATE, FLAC_RATE = 22050, 16000
SHORTEST_SECONDS = 0.5


@dataclass(frozen=True)
class Corpus:
    root: Path

    def folder(self, kind: str) -> Path:
        return self.root / kind

    def paths(self, kind: str) -> list[str]:
        return sorted(map(str, self.folder(kind).iterdir()))

    def sentences(self) -> list[str]:
        return (self.root / "sentences.txt").read_text(encoding="utf-8").splitlines()

    def pack(self) -> float:
        """Packs the FLAC files, and returns the seconds that the command took."""
        start = time.perf_counter()
        command = [sys.executable, "-m", "torchdataxx", "pack", str(self.folder("flac")), str(self.folder("packed"))]
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


def prepare(root: Path, ljspeech: Path, flac: Path | None, text: Path | None) -> Corpus:
    corpus, rows = Corpus(root), tdx.corpora.ljspeech(ljspeech)
    _copy_clips(rows, corpus.folder("wav"), WAV_RATE)
    _copy_clips(tdx.corpora.folder(flac) if flac else rows, corpus.folder("flac"), FLAC_RATE)
    if text:
        lines = [line.split("|")[-1] for line in text.read_text(encoding="utf-8").splitlines()]
    else:
        lines = [row["text"] for row in itertools.islice(rows.iterate(), SENTENCES)]
    (root / "sentences.txt").write_text(
        "\n".join(itertools.islice(itertools.cycle(lines), SENTENCES)), encoding="utf-8"
    )
    return corpus


def _copy_clips(rows: tdx.Dataset, folder: Path, rate: int) -> None:
    """As 16-bit mono at `rate`, which the peers' fastest paths assume. A clip that is so already is copied as it is."""
    folder.mkdir()
    long_enough = rows.iterate().filter(tdx.functional.in_range("duration", SHORTEST_SECONDS))
    sources = [Path(row["path"]) for row in itertools.islice(long_enough, CLIPS)]
    for number, source in zip(range(CLIPS), itertools.cycle(sources)):
        target, info = folder / f"{number:03}.{folder.name}", soundfile.info(source)
        if (info.format.lower(), info.subtype, info.channels, info.samplerate) == (folder.name, "PCM_16", 1, rate):
            target.write_bytes(source.read_bytes())
        else:
            wave = soundfile.read(source, always_2d=True)[0].mean(axis=1)
            soundfile.write(target, soxr.resample(wave, info.samplerate, rate), rate, "PCM_16")
