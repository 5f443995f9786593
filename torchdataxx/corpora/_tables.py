"""Any table with a column of audio."""

import os
import sys
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora import _arrow_files
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._columns import (
    BYTES,
    KEY,
    ROW,
    as_text,
    concatenate,
    has,
    holds_bytes,
    is_number,
    numbered,
    put,
    without,
    without_views,
)
from torchdataxx.corpora._csv import read_csv
from torchdataxx.corpora._fields import (
    checked,
    keyed_by_path,
    reject_values,
    with_even_offsets,
    with_segments,
    with_usual_names,
)
from torchdataxx.corpora._json_lines import read_json_lines
from torchdataxx.corpora._manifest import StrPath, suffix_of
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._walk import walk
from torchdataxx.shards._published import is_leftover, require_one_split

SOUGHT = "rows with a column of audio, in a table or in *.parquet or *.arrow files"
JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")

# In the schema's metadata of what `Dataset.to_arrow` gives, whose rows have been checked and measured.
EXPORTED = b"torchdataxx.dataset"

# The key of a row that holds its audio, unless a column has the keys.
_POSITION = "\0position"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def table(
    source: Any, *, columns: Mapping[str, str] | None = None, root: StrPath | None = None, skip_bad: bool = False
) -> Dataset:
    """A table with a row for each clip. Its audio is a path, a file's bytes, or Hugging Face's `{bytes, path}`.

    The columns for `path`, `text` and `speaker` are found by their usual names, and all others become fields too.
    The keys are the column `key`, or else the paths as written, or else each row's file and number.

    Args:
        source: A CSV, TSV or JSON Lines file, which may be gzipped; a Parquet or Arrow file, a folder of them, or a
            pattern such as `data/train-*.parquet`; a `datasets.Dataset`; or a table of pyarrow, pandas or Polars.
        columns: The column for a field, where it has no usual name, as in `{"text": "words"}`.
        root: Where relative paths start. By default the file's folder, or for a table in memory the working directory.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> from pathlib import Path
    >>> _ = Path("clips.csv").write_text("file_name,words,age\\nspeech.wav,Hello.,31")
    >>> item = tdx.corpora.table("clips.csv", columns={"text": "words"})["speech.wav"]
    >>> item["text"], item["age"]
    ('Hello.', 31)
    """
    chosen = chosen_columns(columns)
    if isinstance(source, str | PathLike):
        source = expanded(source)
        folder = expanded(root or (source if source.is_dir() else source.parent))
    else:
        source = source if _is_hugging_face(source) else _as_arrow(source)
        root = folder = expanded(root or ".")
    reading = Reading("corpora.table", SOUGHT, source=source, columns=chosen or None, root=root, skip_bad=skip_bad)
    parts = _parts(reading, source, chosen)
    if parts and not chosen and all(map(_is_exported, parts.values())):
        rows = concatenate(list(map(_plain, parts.values())))
        return assemble(reading, rows.rename_columns({"key": KEY}), folder, is_exported=True)
    return assemble(reading, clips_of(reading, parts, chosen), folder)


def chosen_columns(columns: Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(columns, Mapping | None):
        raise TypeError("columns must be a dict from field to column, such as {'text': 'words'}")
    return dict(columns or {})


def clips_of(reading: Reading, parts: dict[Path, pa.Table], chosen: Mapping[str, str]) -> pa.Table:
    """The tables of some files, as one table for `assemble`."""
    parts = {file: part for file, part in parts.items() if len(part)}
    if not parts:
        return pa.table({})
    common = Path(os.path.commonpath([file.parent for file in parts]))
    rows = concatenate([_with_positions(_plain(part), file, common) for file, part in parts.items()])
    rows = with_usual_names(reading, rows, chosen)
    rows = checked(reading, with_segments(reading, rows, chosen))
    if has(rows, KEY):
        rows = put(rows, "key", as_text(rows[KEY]))
        rows = reject_values(reading, rows, "key", rows["key"].is_null(), "given")
        rows = put(rows, KEY, rows["key"])
    else:
        rows = put(rows, KEY, rows[_POSITION]) if has(rows, BYTES) else keyed_by_path(rows)
    return with_even_offsets(without(rows, _POSITION, "key"))


def _plain(part: pa.Table) -> pa.Table:
    """Without Polars' views, and without the unnamed index of pandas."""
    return without(part.cast(without_views(part.schema)), "__index_level_0__")


def _with_partitions(part: pa.Table, folders: Sequence[str]) -> pa.Table:
    """A table that was partitioned by a column has it only in the names of folders, such as `speaker=anna`."""
    for name, equals, value in (folder.partition("=") for folder in folders):
        if equals and not has(part, name):
            text = None if value == _NULL_PARTITION else unquote(value)
            part = put(part, name, pa.repeat(pa.scalar(text, pa.string()), len(part)))
    return part


def _with_positions(part: pa.Table, file: Path, common: Path) -> pa.Table:
    if not any(name.startswith("\0") for name in part.column_names):
        part = numbered(part, file, ROW)
    if not any(map(holds_bytes, part.schema.types)):
        return part
    numbers = pc.utf8_lpad(pa.array(np.arange(len(part))).cast(pa.string()), 8, "0")
    return put(
        part, _POSITION, pc.binary_join_element_wise(str(file.relative_to(common).with_suffix("")), numbers, "/")
    )


def _is_exported(part: pa.Table) -> bool:
    return EXPORTED in (part.schema.metadata or {}) and has(part, "key")


def _is_hugging_face(source: object) -> bool:
    return "datasets" in sys.modules and isinstance(source, getattr(sys.modules["datasets"], "Dataset", ()))


def _as_arrow(source: object) -> pa.Table:
    if not hasattr(source, "__arrow_c_stream__"):
        raise TypeError(f"expected a path, an Arrow table, a data frame or one split, not {type(source).__name__}")
    if isinstance(source, pa.Table):
        return source
    rows = pa.table(source)
    # A data frame may go on to change the numbers that it shares with Arrow.
    for name, values in zip(rows.column_names, rows.columns, strict=True):
        if is_number(values.type) and len(values):
            rows = put(rows, name, pa.concat_arrays(values.chunks))
    return rows


def _parts(reading: Reading, source: Any, chosen: Mapping[str, str]) -> dict[Path, pa.Table]:
    if _is_hugging_face(source):
        rows = source.with_format("arrow")[:]
        # A selection comes as a slice for each row. Only the audio is worth leaving so.
        columns = [values if holds_bytes(values.type) else values.combine_chunks() for values in rows.columns]
        return {Path("table"): pa.table(columns, rows.column_names)}
    if not isinstance(source, Path):
        return {Path("table"): source}
    if source.is_dir() or ("*" in source.name and not source.exists()):
        files = _files_at(source)
    elif suffix_of(source) in _arrow_files.SUFFIXES:
        files = [source]
    elif suffix_of(source) in JSON_SUFFIXES:
        return {source: read_json_lines(reading, source)}
    else:
        return {source: read_csv(reading, source, chosen)}
    folder = source if source.is_dir() else source.parent
    return {
        file: _with_partitions(part, file.parent.relative_to(folder).parts)
        for file, part in zip(files, _arrow_files.map_files(files, reading.progress), strict=True)
    }


def _files_at(source: Path) -> list[Path]:
    if source.is_dir():
        folder, names = source, [prefix + name for prefix, names in walk(source) for name in names]
    else:
        folder, names = source.parent, sorted(file.name for file in source.parent.glob(source.name))
    names = [name for name in names if name.endswith(_arrow_files.SUFFIXES) and not is_leftover(name)]
    require_one_split(str(folder), names)
    return [folder / name for name in names]
