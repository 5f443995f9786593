"""WebDataset's tar files, read in place."""

import re
import tarfile
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from torchdataxx._C import Dataset, _Array, _Column, _embedded_durations
from torchdataxx._files import expanded
from torchdataxx._table import elements, positions
from torchdataxx.corpora._assembly import Assembly, Row, chunks
from torchdataxx.corpora._audio_files import EXTENSIONS, absolute
from torchdataxx.corpora._jsonl import parse_object, text_and_speaker
from torchdataxx.corpora._manifest import StrPath, fault, is_text
from torchdataxx.corpora._trees import walk

# Compressed ones too, so that they are refused and not overlooked.
_ARCHIVE = re.compile(r"\.(tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)


def webdataset(path: StrPath) -> Dataset:
    """Uncompressed tar files in which a clip's members share a name: `a.flac`, and optionally `a.txt` and `a.json`.

    The keys are those names. `path` holds the audio file's bytes, which stay in the tar file until they are read.
    `text` comes from the `.txt` member or from the JSON object, and `speaker` from the JSON object.

    Args:
        path: A tar file, or a folder of them.

    >>> import tarfile
    >>> with tarfile.open("clips.tar", "w") as tar:
    ...     tar.add("speech.wav")
    >>> tdx.corpora.webdataset("clips.tar")["speech"]["path"][:4]
    b'RIFF'
    """
    root = expanded(path)
    files = [root]
    if root.is_dir():
        files = [root / prefix / name for prefix, names in walk(root) for name in names if _ARCHIVE.search(name)]
    clips = _Clips()
    rows = (row for file in files for row in clips.read(file))
    assembly = Assembly("webdataset", path, chunks(rows, ("text", "speaker", "duration")))
    return assembly.dataset([clips.column(assembly.order)], {"path": absolute(path)})


class _Member(NamedTuple):
    key: str
    extension: str
    start: int
    end: int


class _Clips:
    """Where each clip's audio lies in the tar files, taken end to end."""

    def __init__(self) -> None:
        self._tars: list[_Array] = []
        self._size = 0
        self._spans: list[_Array] = []

    def read(self, file: Path) -> Iterator[Row]:
        tar = _Array.map(file)
        content = memoryview(tar)
        rows = []
        spans: list[int] = []
        for key, members in groupby(_members(file, content), lambda member: member.key):
            audio, text, speaker = _sample(f"{file}, sample {key!r}", list(members), content)
            rows.append((file, 0, key, text, speaker))
            spans += (audio.start, audio.end)
        durations = _embedded_durations(_column([tar], np.array(spans, np.int64), None))
        self._tars.append(tar)
        self._spans.append(positions(np.array(spans, np.int64) + self._size))
        self._size += tar.nbytes
        return ((*row, duration) for row, duration in zip(rows, durations, strict=True))

    def column(self, order: _Array) -> _Column:
        return _column(self._tars, np.concatenate([elements(spans) for spans in self._spans]), order)


def _column(tars: list[_Array], spans: NDArray[np.int64], index: _Array | None) -> _Column:
    return _Column("path", "bytes", tars, positions(spans[::2]), positions(spans[1::2]), None, index, "", "")


def _members(file: Path, content: memoryview) -> list[_Member]:
    try:
        with tarfile.open(file, "r:", encoding="utf-8") as tar:
            # Given a negative size, tarfile would go round in circles.
            entries = list(takewhile(lambda entry: tar.offset >= entry.offset_data, tar))
            end = tar.offset
    except (tarfile.TarError, OSError, ValueError, IndexError, OverflowError, MemoryError, RecursionError) as error:
        raise fault(file, 0, f"this is not a whole, uncompressed tar file: {error}") from None
    # tarfile takes a damaged header, the end of a file that was cut short and the seam of two joined files for the end.
    padding = np.frombuffer(content[end:], np.uint8)
    if end < 0 or len(padding) < tarfile.BLOCKSIZE or padding.any():
        raise fault(file, 0, f"this tar file is damaged or cut short at byte {end}")

    members = []
    for entry in entries:
        parent, slash, name = entry.name.removeprefix("./").rpartition("/")
        stem, dot, _ = name.partition(".")
        if entry.isdir() or not (stem and dot):
            continue
        if not entry.isreg() or entry.issparse() or not is_text(entry.name) or not 0 <= entry.size <= len(content):
            raise fault(file, 0, f"{entry.name!r} is not a plain file with a UTF-8 name")
        extension = name[name.rfind(".") :].lower()
        members.append(_Member(parent + slash + stem, extension, entry.offset_data, entry.offset_data + entry.size))
    return members


def _sample(name: str, members: list[_Member], content: memoryview) -> tuple[_Member, str | None, str | None]:
    audio = [member for member in members if member.extension in EXTENSIONS]
    if len(audio) != 1:
        hint = "a sample's members must be next to each other, as `tar --sort=name` puts them"
        raise fault(name, 0, f"expected one audio member, not {len(audio)}; {hint}")

    def read(extension: str) -> str | None:
        found = [member for member in members if member.extension == extension]
        if len(found) > 1:
            raise fault(name, 0, f"expected at most one {extension} member, not {len(found)}")
        text = str(content[found[0].start : found[0].end], "utf-8-sig", "surrogateescape").strip() if found else None
        if text and not is_text(text):
            raise fault(name, 0, f"its {extension} member is not UTF-8 text")
        return text

    transcript, described = read(".txt"), read(".json")
    text, speaker = text_and_speaker(name, 0, parse_object(name, 0, described) if described else {})
    return audio[0], text if transcript is None else transcript, speaker
