"""The files that every loader reads: copies of the user's clips, too many to fit in the processor's cache."""

import functools
import io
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
RATES = {"wav": WAV_RATE, "flac": FLAC_RATE, "mp3": 32000, "opus": 48000}
ENCODINGS = {
    "wav": ("WAV", "PCM_16"),
    "flac": ("FLAC", "PCM_16"),
    "mp3": ("MP3", "MPEG_LAYER_III"),
    "opus": ("OGG", "OPUS"),
}
SHORTEST_SECONDS, LONGEST_SECONDS = 0.5, 30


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

    def encode(self, kind: str) -> None:
        _copy_clips(tdx.corpora.folder(self.folder("wav")), self.folder(kind))

    def write_parquet(self) -> None:
        """The FLAC files, as `datasets` publishes them."""
        import datasets

        audio = [{"bytes": Path(path).read_bytes(), "path": Path(path).name} for path in self.paths("flac")]
        rows = datasets.Dataset.from_dict({"audio": audio}).cast_column("audio", datasets.Audio(decode=False))
        rows.to_parquet(self.folder("parquet") / "train.parquet")


def prepare(root: Path, ljspeech: Path, flac: Path | None, text: Path | None) -> Corpus:
    corpus, rows = Corpus(root), tdx.corpora.ljspeech(ljspeech)
    _copy_clips(rows, corpus.folder("wav"))
    _copy_clips(tdx.corpora.folder(flac) if flac else rows, corpus.folder("flac"))
    if text:
        lines = [line.split("|")[-1] for line in text.read_text(encoding="utf-8").splitlines()]
    else:
        lines = [row["text"] for row in itertools.islice(rows.iterate(), SENTENCES)]
    (root / "sentences.txt").write_text(
        "\n".join(itertools.islice(itertools.cycle(lines), SENTENCES)), encoding="utf-8"
    )
    return corpus


def _copy_clips(rows: tdx.Dataset, folder: Path) -> None:
    folder.mkdir()
    usable = rows.iterate().filter(tdx.functional.in_range("duration", SHORTEST_SECONDS, LONGEST_SECONDS))
    sources = [Path(row["path"]) for row in itertools.islice(usable, CLIPS)]
    encoded = functools.cache(_encoded)
    for number, source in zip(range(CLIPS), itertools.cycle(sources)):
        (folder / f"{number:03}.{folder.name}").write_bytes(encoded(source.read_bytes(), folder.name))


def _encoded(clip: bytes, kind: str) -> bytes:
    """As mono at the kind's rate, which the peers' fastest paths assume. A clip that is so already stays as it is."""
    (container, subtype), rate = ENCODINGS[kind], RATES[kind]
    info = soundfile.info(io.BytesIO(clip))
    if (info.format, info.subtype, info.channels, info.samplerate) == (container, subtype, 1, rate):
        return clip
    wave = soundfile.read(io.BytesIO(clip), always_2d=True)[0].mean(axis=1)
    target = io.BytesIO()
    soundfile.write(target, soxr.resample(wave, info.samplerate, rate), rate, subtype, format=container)
    return target.getvalue()
