"""Makes a reader's Arrow table into a dataset."""

import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset, _Array, _sort_rows, _table, _trim_heap
from torchdataxx._table import Column
from torchdataxx.corpora._audio_files import with_audio
from torchdataxx.corpora._columns import BYTES, FILE, KEY, LINE, ROW, has, place_of, put, rows_where, without
from torchdataxx.corpora._native import column_of
from torchdataxx.corpora._reading import Reading

_LARGE_ROWS = 10_000


def assemble(reading: Reading, table: pa.Table, root: Path = Path(), *, is_exported: bool = False) -> Dataset:
    """`table` has KEY, and `path` or BYTES. Relative paths start at `root`. Durations that it lacks are measured.

    Rows that `to_arrow` exported are taken as they are. Unless the caller keeps `table`, each column is freed once it
    is converted, so that a large corpus is never in memory twice.
    """
    folder = f"{root.absolute()}/"
    if len(table) and not is_exported:
        _release_memory(len(table))
        table = with_audio(reading, table, folder)
        _release_memory(len(table))
        table = _with_names_stored_once(table)
    reading.progress.clear()
    _require_clips(reading, table)
    _release_memory(len(table))
    keys, order = _keys_and_order(table)
    if not is_exported:
        _warn_of_bad_rows(reading, table)

    n_rows = len(table)
    fields = _fields(table)
    del table
    columns = []
    for name in list(fields):
        _release_memory(n_rows)
        column = column_of("path" if name == BYTES else name, fields.pop(name))
        column = column.reordered(order) if order else column
        columns.append(column.native(folder if column.name == "path" else ""))
    _release_memory(n_rows)
    return _table((keys.reordered(order) if order else keys).native(), columns, reading.function, reading.arguments)


def _with_names_stored_once(table: pa.Table) -> pa.Table:
    """A speaker has many clips, and a recording many segments."""
    for name in ("speaker", "path") if has(table, "offset") else ("speaker",):
        if has(table, name) and table[name].null_count < len(table):
            table = put(table, name, pc.dictionary_encode(table[name]).combine_chunks())
    return table


def _release_memory(n_rows: int) -> None:
    """Arrow and the C library each keep what they freed, which the other can't use."""
    if n_rows > _LARGE_ROWS:
        pa.default_memory_pool().release_unused()
        _trim_heap()


def _require_clips(reading: Reading, table: pa.Table) -> None:
    if not len(table):
        cause = (
            f"every row is bad, as is {reading.first_fault}" if reading.n_skipped else f"looked for {reading.sought}"
        )
        raise ValueError(f"{reading.name}: found no clips; {cause}")


def _keys_and_order(table: pa.Table) -> tuple[Column, _Array | None]:
    """The order is None if the keys are sorted already."""
    keys = column_of("key", table[KEY])
    order, duplicate = _sort_rows(keys.native())
    if duplicate:
        first, second = (place_of(table, row) for row in duplicate)
        raise ValueError(f"{second}: duplicate id {table[KEY][duplicate[0]].as_py()!r}, first seen in {first}")
    return keys, order


def _warn_of_bad_rows(reading: Reading, table: pa.Table) -> None:
    if reading.n_skipped:
        warnings.warn(
            f"left out {reading.n_skipped} bad rows of {reading.name}; the first is {reading.first_fault}", stacklevel=4
        )
    if unreadable := rows_where(pc.is_nan(table["duration"])):
        warnings.warn(
            f"{len(unreadable)} clips of {reading.name} can't be read and have the duration nan; the first is "
            f"{table[KEY][unreadable[0]].as_py()!r}. `torchdataxx inspect` lists them all, with the causes.",
            stacklevel=4,
        )


def _fields(table: pa.Table) -> dict[str, pa.ChunkedArray]:
    """The columns that some row has, with the audio first."""
    table = _flattened(without(table, FILE, LINE, ROW, KEY))
    names = sorted(table.column_names, key=lambda name: name not in ("path", BYTES))
    return {name: table[name] for name in names if table[name].null_count < len(table)}


def _flattened(table: pa.Table) -> pa.Table:
    """The member `b` of a struct `a` becomes the column `a.b`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
