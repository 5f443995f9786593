"""The audio of a whole file: what it is, and any part of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from av import AudioCodecContext

from ._index import Index, index_of
from ._link import Link, Samples, samples_of

_BLOCK = 1 << 16  # samples that the core takes at once
_LONG_FILE = 128 << 10  # bytes; shorter files are too many to remember
_FILES_REMEMBERED = 4096


@dataclass(frozen=True)
class Track:
    sample_rate: int
    channels: int
    encoding: str
    bits: int
    indexes: Sequence[Index]

    @property
    def frames(self) -> int:
        return sum(index.frames for index in self.indexes)

    def blocks(self, start: int, stop: int) -> Iterator[Samples]:
        """Those samples, as `[samples, channels]` arrays."""
        for index in self.indexes:
            if start < index.frames and stop > 0:
                yield from _blocks(index, max(start, 0), min(stop, index.frames))
            start -= index.frames
            stop -= index.frames


def open_track(file: str | bytes, starts: Sequence[int], format: str) -> Track:
    """`file` is a path or a file's bytes, and a recording in `format` begins at each of `starts`."""
    if isinstance(file, bytes):
        return _survey(file, (*starts, len(file)), format)
    status = Path(file).stat()
    if status.st_size < _LONG_FILE:
        return _survey(file, (*starts, status.st_size), format)
    version = (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return _survey_once(file, (*starts, status.st_size), format, version)


@lru_cache(_FILES_REMEMBERED)
def _survey_once(path: str, bounds: tuple[int, ...], format: str, version: tuple[int, ...]) -> Track:
    """A long recording has many segments. `version` only tells the cache when the file has changed."""
    return _survey(path, bounds, format)


def _survey(file: str | bytes, bounds: tuple[int, ...], format: str) -> Track:
    indexes = []
    kinds = set()
    for start, stop in pairwise(bounds):
        link = Link(file, start, stop, format)
        with link.open() as reader:
            indexes.append(index_of(link, reader))
            kinds.add((reader.rate, reader.channels, *_encoding_and_bits(reader.decoder)))
    if not any(index.frames for index in indexes):
        raise ValueError("the file holds no sound: it is damaged or cut short, or only points to another file")
    if len(kinds) > 1:
        raise ValueError("its streams differ in sample rate, channels or encoding; save each as a file of its own")
    return Track(*kinds.pop(), indexes)


def _encoding_and_bits(decoder: AudioCodecContext) -> tuple[str, int]:
    if decoder.codec.lossy or not decoder.codec.lossless or decoder.format is None:
        return "lossy", 0
    if decoder.format.name.startswith(("flt", "dbl")):
        return "float", decoder.format.bits
    # Only recent releases of PyAV tell 24 bits from 32.
    return "pcm", getattr(decoder, "bits_per_raw_sample", 0) or decoder.format.bits


def _blocks(index: Index, start: int, stop: int) -> Iterator[Samples]:
    parts = []
    given = start
    for first, frame in index.decode_near(start):
        end = first + frame.samples
        if end <= start:
            continue
        if end > index.frames:
            raise ValueError("the file is damaged: its packets hold more samples than they should")
        parts.append(samples_of(frame)[max(start - first, 0) : stop - first])
        if end >= stop or end - given >= _BLOCK:
            yield np.concatenate(parts)
            parts.clear()
            given = end
        if end >= stop:
            return
    raise ValueError("the file is damaged: its packets hold fewer samples than they should")
