"""Corpora whose clips are files: finding the files, and measuring those whose duration isn't given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torchdataxx import audio
from torchdataxx._C import Dataset, _missing_files
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import FILE, KEY, LINE, Assembly, Chunk, Row, chunks
from torchdataxx.corpora._manifest import StrPath, place

EXTENSIONS = frozenset(
    {".aif", ".aiff", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".wav"}
    | {".3gp", ".aac", ".amr", ".awb", ".m4a", ".m4b", ".mka", ".mkv", ".mp4", ".weba", ".webm", ".wma"}
)

_MISSING_FILES_LISTED = 20
_ROOT_ADVICE = "Relative paths start at {!r}; root= (--root on the command line) names another folder."


def absolute(path: StrPath | None) -> str | None:
    """What pickle keeps of a path, so that it means the same in any working directory."""
    return None if path is None else str(expanded(path).absolute())


def corpus(
    reader: str, arguments: dict[str, Any], rows: Iterable[Row], fields: Sequence[str], root: Path, suffix: str = ""
) -> Dataset:
    """`fields` include `path`, which is relative to `root` or absolute. Where it is the key and then `suffix`, as in
    most corpora, it takes no memory."""
    folder = f"{root.absolute()}/"
    advice = _ROOT_ADVICE.format(folder) if "root" in arguments else None
    assembly = Assembly(reader, arguments["path"], _with_audio(chunks(rows, fields), folder, suffix, advice))
    listed = [column for column in assembly.columns if column.name == "path"]
    assembly.columns = [column for column in assembly.columns if column.name != "path"]
    paths = [column.native(folder) for column in listed]
    if not listed or listed[0].index is not assembly.order:
        paths.insert(0, replace(assembly.keys, name="path").native(folder, suffix))
    return assembly.dataset(paths, arguments)


def _with_audio(chunks: Iterable[Chunk], folder: str, suffix: str, advice: str | None) -> Iterator[Chunk]:
    missing: list[str] = []
    notes: list[str] = []
    for chunk in chunks:
        paths = list(chunk["path"])
        files = [path if path.startswith("/") else folder + path for path in paths]
        durations = np.array(chunk["duration"], float) if "duration" in chunk else np.full(len(files), np.nan)
        unknown = np.isnan(durations)
        _measure(durations, unknown, files)
        # A file whose header was read needs no other proof that it exists.
        doubtful = np.flatnonzero(~unknown | np.isnan(durations)).tolist()
        for row in map(doubtful.__getitem__, _missing_files([files[row] for row in doubtful])):
            if found := _other_spelling(folder, paths[row]):
                paths[row], files[row] = found, os.path.join(folder, found)  # noqa: PTH118
                continue
            missing.append(f"{place(chunk[FILE][row], chunk[LINE][row])}: there is no audio file {files[row]!r}")
            if advice and not paths[row].startswith("/"):
                notes = [advice]
            if len(missing) == _MISSING_FILES_LISTED:
                raise FileNotFoundError("\n".join([*missing, "There may be more.", *notes]))
        _measure(durations, np.isnan(durations), files)

        if unknown.any() and "offset" in chunk:
            durations -= np.nan_to_num(np.array(chunk["offset"], float)) * unknown
            durations[durations < 0] = np.nan
        chunk["duration"] = durations.tolist()
        chunk["path"] = [None if path == key + suffix else path for path, key in zip(paths, chunk[KEY], strict=True)]
        yield chunk
    if missing:
        raise FileNotFoundError("\n".join(missing + notes))


def _measure(durations: NDArray[np.float64], wanted: NDArray[np.bool_], files: list[str]) -> None:
    if wanted.any():
        durations[wanted] = audio._durations(list(compress(files, wanted.tolist()))).numpy()


def _other_spelling(folder: str, path: str) -> str | None:
    """A manifest from Windows has backslashes, and there the case of an extension doesn't matter."""
    stem, dot, extension = path.replace("\\", "/").rpartition(".")
    spellings = (stem + dot + case for case in (extension, extension.lower(), extension.upper(), extension.title()))
    return next((spelling for spelling in spellings if os.path.isfile(Path(folder, spelling))), None)  # noqa: PTH113
