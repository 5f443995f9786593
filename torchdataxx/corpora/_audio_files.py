"""Corpora whose clips are files: finding the files, and measuring those whose duration isn't given."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from torchdataxx._C import _Column, _file_durations, _missing_files
from torchdataxx._files import expanded
from torchdataxx._table import positions
from torchdataxx.corpora._columns import BYTES, has, numbers_of, place_of, put
from torchdataxx.corpora._manifest import StrPath
from torchdataxx.corpora._native import column_of
from torchdataxx.corpora._reading import Reading

EXTENSIONS = frozenset(
    {".aif", ".aiff", ".flac", ".mp3", ".oga", ".ogg", ".opus", ".sph", ".wav"}
    | {".3gp", ".aac", ".amr", ".awb", ".m4a", ".m4b", ".mka", ".mkv", ".mp4", ".weba", ".webm", ".wma"}
)

_MISSING_FILES_LISTED = 20
_STEP_ROWS = 16_384
_ROOT_ADVICE = "Relative paths start at {!r}; root= (--root on the command line) names another folder."


def clips_folder(manifest: Path, root: StrPath | None, *names: str) -> Path:
    """The first folder with one of those names, in `root` or beside the manifest."""
    parent = expanded(root or manifest.parent)
    return next((parent / name for name in names if (parent / name).is_dir()), parent if root else parent / names[0])


def with_audio(reading: Reading, table: pa.Table, folder: str) -> pa.Table:
    """With a duration in every row, and a file at every path."""
    durations = (
        numbers_of(table["duration"].cast(pa.float64())) if has(table, "duration") else np.full(len(table), np.nan)
    )
    is_measured = np.isnan(durations)
    _measure(reading, durations, is_measured, table, folder)

    missing: list[int] = []
    if has(table, "path"):
        # A file whose header was read needs no other proof that it exists.
        paths = _in_steps(reading, "Finding files", table["path"], ~is_measured | np.isnan(durations), folder)
        absent = [row for rows, files in paths for row in rows[_missing_files(files)].tolist()]
        if absent:
            table, is_respelled, missing = _respelled(reading, table, absent, folder)
            _measure(reading, durations, is_measured & is_respelled, table, folder)

    if has(table, "offset") and is_measured.any():
        durations -= np.nan_to_num(table["offset"].cast(pa.float64()).to_numpy()) * is_measured
        durations[durations < 0] = np.nan
    table = put(table, "duration", durations)
    if missing and not reading.skips_bad:
        raise _missing_files_error(reading, table, missing, folder)
    return reading.reject(table, missing, lambda row: _no_file(table, row, folder))


def _in_steps(
    reading: Reading, stage: str, files: pa.ChunkedArray, is_wanted: NDArray[np.bool_], folder: str
) -> Iterator[tuple[NDArray[np.int64], _Column]]:
    """The wanted rows that have a file, some at a time, so that progress shows and Ctrl-C is heard."""
    for start in range(0, len(files), _STEP_ROWS):
        step = files[start : start + _STEP_ROWS]
        rows = np.flatnonzero(is_wanted[start : start + _STEP_ROWS] & step.is_valid().to_numpy())
        if len(rows):
            reading.progress.show(stage, start, len(files))
            yield start + rows, column_of("path", step).reordered(positions(rows)).native(folder)


def _measure(
    reading: Reading, durations: NDArray[np.float64], is_wanted: NDArray[np.bool_], table: pa.Table, folder: str
) -> None:
    for name in "path", BYTES:
        if has(table, name):
            for rows, files in _in_steps(reading, "Measuring clips", table[name], is_wanted, folder):
                durations[rows] = _file_durations(files)


def _respelled(
    reading: Reading, table: pa.Table, absent: list[int], folder: str
) -> tuple[pa.Table, NDArray[np.bool_], list[int]]:
    """The table with the paths that exist in another spelling, which rows those are, and the rows that have none."""
    is_respelled = np.zeros(len(table), bool)
    spellings, missing = [], []
    for row in absent:
        if spelling := _other_spelling(folder, table["path"][row].as_py()):
            is_respelled[row] = True
            spellings.append(spelling)
        else:
            missing.append(row)
            if len(missing) == _MISSING_FILES_LISTED and not reading.skips_bad:
                break
    if spellings:
        paths = table["path"].cast(pa.large_string()).combine_chunks()
        table = put(table, "path", pc.replace_with_mask(paths, is_respelled, pa.array(spellings, paths.type)))
    return table, is_respelled, missing


def _no_file(table: pa.Table, row: int, folder: str) -> str:
    return f"there is no audio file {str(Path(folder, table['path'][row].as_py()))!r}"


def _missing_files_error(reading: Reading, table: pa.Table, rows: list[int], folder: str) -> FileNotFoundError:
    notes = [f"{place_of(table, row)}: {_no_file(table, row, folder)}" for row in rows]
    if len(rows) == _MISSING_FILES_LISTED:
        notes.append("There may be more.")
    if reading.takes_root and not all(table["path"][row].as_py().startswith("/") for row in rows):
        notes.append(_ROOT_ADVICE.format(folder))
    return FileNotFoundError("\n".join(notes))


def _other_spelling(folder: str, path: str) -> str | None:
    """A manifest from Windows has backslashes, and there the case of an extension doesn't matter."""
    stem, dot, extension = path.replace("\\", "/").rpartition(".")
    spellings = (stem + dot + case for case in (extension, extension.lower(), extension.upper(), extension.title()))
    return next((spelling for spelling in spellings if os.path.isfile(Path(folder, spelling))), None)  # noqa: PTH113
