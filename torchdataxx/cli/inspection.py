"""What `inspect` finds out about a corpus."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from torchdataxx import audio
from torchdataxx import functional as F
from torchdataxx._C import Dataset
from torchdataxx.cli import display, doubts
from torchdataxx.cli.clips import CLIP_ERRORS
from torchdataxx.cli.workers import ordered_map


@dataclass(frozen=True)
class Clip:
    """One that could be read."""

    item: dict[str, Any]
    info: audio.Info
    duration: float
    doubts_about_sound: doubts.Doubts = field(default_factory=dict)


@dataclass
class Survey:
    durations: "array[float]" = field(default_factory=lambda: array("d"))
    speakers: Counter[object] = field(default_factory=Counter)
    rates: Counter[str] = field(default_factory=Counter)
    channels: Counter[str] = field(default_factory=Counter)
    encodings: Counter[str] = field(default_factory=Counter)
    n_transcripts: int = 0
    bad: dict[str, str] = field(default_factory=dict)
    # For each kind of doubt, what was found in which clips.
    doubtful: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, key: str, clip: Clip) -> None:
        item, info = clip.item, clip.info
        self.durations.append(clip.duration)
        for kind, finding in (clip.doubts_about_sound | doubts.about_text(item, clip.duration)).items():
            self.doubtful[kind][key] = finding
        if "speaker" in item:
            self.speakers[item["speaker"]] += 1
        self.rates[f"{info.sample_rate:g} Hz"] += 1
        self.channels[{1: "mono", 2: "stereo"}.get(info.channels, f"{info.channels} channels")] += 1
        self.encodings[f"{info.bits}-bit {info.encoding} {info.format}" if info.bits else info.format] += 1
        self.n_transcripts += bool(item.get("text"))

    def facts(self) -> dict[str, str]:
        seconds = np.asarray(self.durations)
        low, middle, high = np.quantile(seconds, [0, 0.5, 1]) if len(seconds) else (0, 0, 0)
        return {
            "Clips": f"{len(seconds):,}" + (f", and {len(self.bad):,} bad" if self.bad else ""),
            "Hours": f"{seconds.sum() / 3600:,.3f}",
            "Speakers": f"{len(self.speakers):,}" if self.speakers else "not named",
            "Transcripts": f"{self.n_transcripts:,}",
            "Sample rates": display.tally(self.rates),
            "Channels": display.tally(self.channels),
            "Encodings": display.tally(self.encodings),
            "Durations": f"{low:.2f} to {high:.2f} s, median {middle:.2f} s" if len(seconds) else "",
        }


def survey(corpus: Dataset, decode: bool, n_threads: int, advance: Callable[[int], None]) -> Survey:
    if len(corpus) and "path" not in corpus[0]:
        raise ValueError("these items have no audio in a field `path`; `torchdataxx verify` checks any shard")
    read = F.read_audio_transform()

    def examine(row: int) -> Clip | str:
        item = corpus[row]
        try:
            info = audio.info(item["path"])
            if decode:
                # At the file's own rate, since resampling would hide clipping.
                wave = read(item | {"read_rate": None})["wave"].numpy()
                return Clip(item, info, len(wave) / info.sample_rate, doubts.about_sound(wave))
        except CLIP_ERRORS as error:
            return display.cause_of(error)
        speed = item.get("read_speed") or 1
        if "offset" not in item:
            return Clip(item, info, info.duration / speed)
        if not item["duration"] >= 0 or item["offset"] > info.duration:
            return "the offset is past the end of the file"
        return Clip(item, info, min(item["duration"], (info.duration - item["offset"]) / speed))

    result = Survey()
    findings = ordered_map(examine, range(len(corpus)), n_threads, chunk=16)
    for key, finding in zip(corpus.keys, findings, strict=True):
        if isinstance(finding, str):
            result.bad[key] = finding
        elif cause := _wrong_duration(finding.item.get("duration"), finding.duration):
            result.bad[key] = cause
        else:
            result.add(key, finding)
        advance(1)
    return result


def _wrong_duration(listed: object, true: float) -> str | None:
    """Pipelines filter and batch by the listed duration. The margin allows for rounding, and for an MP3's padding."""
    if not isinstance(listed, int | float) or math.isclose(listed, true, rel_tol=0.1, abs_tol=0.5):
        return None
    return f"its listed duration is {listed:g} s, but its audio lasts {true:.2f} s"
