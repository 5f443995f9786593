"""Making and changing the Arrow tables that readers hand to `assemble`."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from torchdataxx.corpora._manifest import StrPath, place

# Columns that don't become fields of their own, under names that no field has. A row comes from a LINE of a text FILE
# or from a ROW of a binary one. Its audio is in BYTES where it has no path.
FILE, LINE, ROW, KEY, BYTES = "\0file", "\0line", "\0row", "\0key", "\0bytes"

# A file and a line, and then a value or None for each column.
Row = Sequence[Any]

# So that few Python objects are ever alive.
_CHUNK_ROWS = 4096
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def table_of_rows(rows: Iterable[Row], names: Sequence[str]) -> pa.Table:
    rows = iter(rows)
    tables = []
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        files, *columns = zip(*chunk, strict=True)
        arrays = [pa.array(list(map(str, files))).dictionary_encode(), *map(array_of, columns)]
        tables.append(pa.table(arrays, [FILE, LINE, *names]))
    return concatenate(tables)


def table_of_objects(objects: Iterable[Mapping[str, Any]]) -> pa.Table:
    objects = iter(objects)
    tables = []
    while chunk := list(islice(objects, _CHUNK_ROWS)):
        names = dict.fromkeys(chain.from_iterable(chunk))
        table = pa.table({name: array_of([entry.get(name) for entry in chunk]) for name in names})
        tables.append(put(table, FILE, pc.dictionary_encode(table[FILE])) if FILE in names else table)
    return concatenate(tables)


def array_of(values: Sequence[Any]) -> pa.Array:
    """Values that have no type in common become text."""
    try:
        return pa.array(values)
    except (pa.ArrowInvalid, pa.ArrowTypeError, OverflowError):
        return pa.array(list(map(text_of, values)), pa.string())


def text_of(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    # Tools that hold a column with gaps as floats write a gap as NaN, and 7 as 7.0.
    if isinstance(value, float) and math.isnan(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str)


def as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_string(values.type):
        return values
    if pa.types.is_nested(values.type) or pa.types.is_floating(values.type):
        chunks = [pa.array(list(map(text_of, chunk.to_pylist())), pa.string()) for chunk in values.chunks]
        return pa.chunked_array(chunks, pa.string())
    return values.cast(pa.string())


def is_string(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string())


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def holds_bytes(kind: pa.DataType) -> bool:
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view()):
        return True
    return any(holds_bytes(kind.field(number).type) for number in range(kind.num_fields))


def without_views(schema: pa.Schema) -> pa.Schema:
    """Polars stores text and bytes as views, which few of Arrow's functions take."""
    return pa.schema([field.with_type(_without_views(field.type)) for field in schema], schema.metadata)


def _without_views(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct(without_views(pa.schema(kind)))
    if pa.types.is_large_list(kind):
        return pa.large_list(kind.value_field.with_type(_without_views(kind.value_type)))
    return _VIEWS.get(kind, kind)


def concatenate(tables: list[pa.Table]) -> pa.Table:
    """The tables may differ in their columns. One that has no common type becomes text."""
    if not tables:
        return pa.table({})
    for name in dict.fromkeys(chain.from_iterable(table.column_names for table in tables)):
        kinds = {table.field(name).type for table in tables if has(table, name)}
        try:
            pa.unify_schemas([pa.schema({name: kind}) for kind in kinds], promote_options="permissive")
        except (pa.ArrowInvalid, pa.ArrowTypeError):
            tables = [put(table, name, as_text(table[name])) if has(table, name) else table for table in tables]
    return pa.concat_tables(tables, promote_options="permissive")


def has(table: pa.Table, name: str) -> bool:
    return name in table.column_names


def put(table: pa.Table, name: str, values: Any) -> pa.Table:
    if isinstance(values, np.ndarray):
        values = pa.array(values)
    if has(table, name):
        return table.set_column(table.column_names.index(name), name, values)
    return table.append_column(name, values)


def without(table: pa.Table, *names: str) -> pa.Table:
    return table.drop_columns([name for name in names if has(table, name)])


def numbered(table: pa.Table, file: StrPath, unit: str, first: int = 1) -> pa.Table:
    """With the place of each row, as the LINE or ROW of a file."""
    files = pa.DictionaryArray.from_arrays(np.zeros(len(table), np.int8), [str(file)])
    return put(put(table, FILE, files), unit, np.arange(first, first + len(table), dtype=np.int32))


def place_of(table: pa.Table, row: int) -> str:
    file = table[FILE][row].as_py() if has(table, FILE) else "the table"
    if has(table, LINE):
        return place(file, table[LINE][row].as_py())
    return f"{file}, row {table[ROW][row].as_py() if has(table, ROW) else row + 1}"


def numbers_of(values: pa.ChunkedArray) -> NDArray[Any]:
    """A copy, with NaN for null. `to_numpy` would take its memory from Arrow, which keeps it once it is freed."""
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in values.chunks])


def rows_where(mask: pa.ChunkedArray) -> list[int]:
    rows: list[int] = np.flatnonzero(pc.fill_null(mask, False).to_numpy()).tolist()
    return rows


def by_reference(files: pa.ChunkedArray) -> pa.ChunkedArray:
    """As a dictionary, so that leaving rows out copies no audio."""
    chunks = [
        pa.DictionaryArray.from_arrays(
            pa.array(np.arange(len(chunk), dtype=np.int32), mask=chunk.is_null().to_numpy(zero_copy_only=False)), chunk
        )
        for chunk in files.chunks
    ]
    return pa.chunked_array(chunks, pa.dictionary(pa.int32(), files.type))
