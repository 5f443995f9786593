"""Makes a reader's Arrow table into a dataset."""

import warnings
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset, _sort_rows, _table, _trim_heap
from torchdataxx._table import elements, positions
from torchdataxx.corpora._audio_files import with_audio
from torchdataxx.corpora._columns import BYTES, FILE, KEY, LINE, ROW, has, place_of, put, rows_where, without
from torchdataxx.corpora._native import column_of
from torchdataxx.corpora._reading import Reading

_LARGE_ROWS = 10_000


def assemble(reading: Reading, table: pa.Table, root: Path = Path()) -> Dataset:
    """`table` has KEY, and `path` or BYTES. Relative paths start at `root`. Durations that it lacks are measured."""
    folder = f"{root.absolute()}/"
    if len(table):
        table = with_audio(reading, table, folder)
    if has(table, "speaker") and table["speaker"].null_count < len(table):
        # Each name is stored once.
        table = put(table, "speaker", pc.dictionary_encode(table["speaker"]).combine_chunks())
    _release_memory(len(table))
    dataset = dataset_of(reading, table, folder)
    if reading.n_skipped:
        warnings.warn(
            f"left out {reading.n_skipped} bad rows of {reading.name}; the first is {reading.first_fault}", stacklevel=3
        )
    if unreadable := rows_where(pc.is_nan(table["duration"])):
        warnings.warn(
            f"{len(unreadable)} clips of {reading.name} can't be read and have the duration nan; the first is "
            f"{table[KEY][unreadable[0]].as_py()!r}. `torchdataxx inspect` lists them all, with the causes.",
            stacklevel=3,
        )
    n_rows = len(table)
    del table
    _release_memory(n_rows)
    return dataset


def _release_memory(n_rows: int) -> None:
    """Arrow and the C library each keep what they freed, which the other can't use."""
    if n_rows > _LARGE_ROWS:
        pa.default_memory_pool().release_unused()
        _trim_heap()


def dataset_of(reading: Reading, table: pa.Table, folder: str) -> Dataset:
    """The rows as they are, in the order of their keys."""
    if not len(table):
        cause = (
            f"every row is bad, as is {reading.first_fault}" if reading.n_skipped else f"looked for {reading.sought}"
        )
        raise ValueError(f"{reading.name}: found no clips; {cause}")
    reading.progress.clear()
    keys = column_of("key", table[KEY])
    order, duplicate = _sort_rows(keys.native())
    if duplicate:
        first, second = (place_of(table, row) for row in duplicate)
        raise ValueError(f"{second}: duplicate id {table[KEY][duplicate[0]].as_py()!r}, first seen in {first}")

    fields = _flattened(without(table, FILE, LINE, ROW, KEY))
    columns = [
        column_of("path" if name == BYTES else name, values)
        for name, values in zip(fields.column_names, fields.columns, strict=True)
        if values.null_count < len(values)
    ]
    columns.sort(key=lambda column: column.name != "path")
    if order:
        order = positions(elements(order))
        keys, *columns = (column.reordered(order) for column in (keys, *columns))
    natives = [column.native(folder if column.name == "path" else "") for column in columns]
    return _table(keys.native(), natives, reading.function, reading.arguments)


def _flattened(table: pa.Table) -> pa.Table:
    """The member `b` of a struct `a` becomes the column `a.b`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
