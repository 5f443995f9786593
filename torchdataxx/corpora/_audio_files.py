"""Corpora whose clips are files: finding the files, and measuring those whose duration isn't given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from torchdataxx import audio
from torchdataxx._C import Dataset, _missing_files
from torchdataxx.corpora._assembly import FILE, KEY, LINE, Assembly, Chunk, Row, chunks
from torchdataxx.corpora._manifest import StrPath, place

EXTENSIONS = frozenset({".aif", ".aiff", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".wav"})

_MISSING_FILES_LISTED = 20


def absolute(path: StrPath | None) -> str | None:
    """What pickle keeps of a path, so that it means the same in any working directory."""
    return None if path is None else str(Path(path).absolute())


def corpus(
    reader: str, arguments: dict[str, Any], rows: Iterable[Row], fields: Sequence[str], root: Path, suffix: str = ""
) -> Dataset:
    """`fields` include `path`, which is relative to `root` or absolute. Where it is the key and then `suffix`, as in
    most corpora, it takes no memory."""
    folder = f"{root.absolute()}/"
    assembly = Assembly(arguments["path"], _with_audio(chunks(rows, fields), folder, suffix))
    listed = [column for column in assembly.columns if column.name == "path"]
    assembly.columns = [column for column in assembly.columns if column.name != "path"]
    paths = [column.native(folder) for column in listed]
    if not listed or listed[0].index is not assembly.order:
        paths.insert(0, replace(assembly.keys, name="path").native(folder, suffix))
    return assembly.dataset(paths, reader, arguments)


def _with_audio(chunks: Iterable[Chunk], folder: str, suffix: str) -> Iterator[Chunk]:
    missing: list[str] = []
    for chunk in chunks:
        paths = list(chunk["path"])
        files = [path if path.startswith("/") else folder + path for path in paths]
        for row in _missing_files(files):
            if found := _other_spelling(folder, paths[row]):
                paths[row], files[row] = found, os.path.join(folder, found)  # noqa: PTH118
                continue
            missing.append(f"{place(chunk[FILE][row], chunk[LINE][row])}: there is no audio file {files[row]!r}")
            if len(missing) == _MISSING_FILES_LISTED:
                raise FileNotFoundError("\n".join([*missing, "There may be more."]))
        chunk["duration"] = _durations(chunk, files)
        chunk["path"] = [None if path == key + suffix else path for path, key in zip(paths, chunk[KEY], strict=True)]
        yield chunk
    if missing:
        raise FileNotFoundError("\n".join(missing))


def _other_spelling(folder: str, path: str) -> str | None:
    """A manifest from Windows has backslashes, and there the case of an extension doesn't matter."""
    stem, dot, extension = path.replace("\\", "/").rpartition(".")
    spellings = (stem + dot + case for case in (extension, extension.lower(), extension.upper(), extension.title()))
    return next((spelling for spelling in spellings if os.path.isfile(Path(folder, spelling))), None)  # noqa: PTH113


def _durations(chunk: Chunk, files: list[str]) -> Sequence[float]:
    durations: list[Any] = list(chunk.get("duration") or [None] * len(files))
    unknown = [row for row, duration in enumerate(durations) if duration is None]
    offsets = chunk.get("offset")
    if unknown:
        for row, whole in zip(unknown, audio._durations([files[row] for row in unknown]).tolist(), strict=True):
            rest = whole - offsets[row] if offsets and offsets[row] else whole
            durations[row] = rest if rest >= 0 else float("nan")
    return durations
