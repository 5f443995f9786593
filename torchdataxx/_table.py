"""Turns Python values into the columns of a native table. Corpora and shards are both built this way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from torchdataxx._C import _Array, _Column

MAX_FIELDS = 1000
SCALAR_KINDS = ("bool", "int", "float")


class RawTensor(NamedTuple):
    """A tensor's row-major bytes, in any object with the buffer protocol."""

    dtype: str
    shape: tuple[int, ...]
    data: Any


class Form(NamedTuple):
    """What the entries of one column have in common."""

    kind: str
    dtype: str
    ndim: int = 0


_FORMS: dict[type, Form] = {
    bool: Form("bool", "bool"),
    int: Form("int", "int64"),
    float: Form("float", "float64"),
    str: Form("str", "uint8"),
    bytes: Form("bytes", "uint8"),
}


def positions(numbers: ArrayLike) -> _Array:
    """Whole numbers from -1 up, as int32 if they fit."""
    array = np.asarray(numbers)
    dtype = "int32" if array.max(initial=0) < 2**31 else "int64"
    return _Array(np.ascontiguousarray(array, dtype).data, dtype)


def elements(array: _Array) -> NDArray[Any]:
    return np.frombuffer(memoryview(array), array.dtype)


@dataclass(frozen=True)
class Column:
    """The parts of a column, as csrc/table/column.h describes them. Entry i ends where entry i + 1 starts."""

    name: str
    kind: str
    dtype: str
    values: list[Any]
    offsets: _Array | None = None
    shapes: _Array | None = None
    index: _Array | None = None

    def reordered(self, order: _Array) -> Column:
        """Row i becomes what row order[i] was. Columns that no row lacks share `order`, and nothing is copied."""
        return replace(self, index=order if self.index is None else positions(elements(self.index)[elements(order)]))

    def native(self, folder: str = "", suffix: str = "") -> _Column:
        starts = ends = None
        if offsets := self.offsets:
            width = 4 if offsets.dtype == "int32" else 8
            starts = offsets.view(0, offsets.nbytes - width, offsets.dtype)
            ends = offsets.view(width, offsets.nbytes, offsets.dtype)
        return _Column(self.name, self.kind, self.values, starts, ends, self.shapes, self.index, folder, suffix)


class _Entries:
    """A growing column. Numbers and text are packed as they arrive; bytes and tensors are only referred to."""

    def __init__(self, name: str, form: Form) -> None:
        self.name, self.form = name, form
        self.rows: list[Sequence[int]] = []
        self.packed, self.lengths = bytearray(), bytearray()
        self.blocks: list[Any] = []
        self.shapes: list[tuple[int, ...]] = []

    def extend(self, rows: Sequence[int], values: Sequence[Any]) -> None:
        self.rows.append(rows)
        if self.form.kind in SCALAR_KINDS:
            self.packed += np.array(values, self.form.dtype).data
        elif self.form.kind == "str":
            text = "".join(values)
            self.packed += text.encode()
            self._add_lengths(map(len, values if text.isascii() else map(str.encode, values)))
        elif self.form.kind == "bytes":
            self.blocks += values
            self._add_lengths(map(len, values))
        else:
            _, shapes, blocks = zip(*values, strict=True)
            self.blocks += blocks
            self.shapes += shapes
            self.lengths += np.array(shapes, np.int64).prod(axis=1).data

    def _add_lengths(self, lengths: Iterable[int]) -> None:
        self.lengths += np.fromiter(lengths, np.int64).data

    def column(self, n_rows: int) -> Column:
        kind, dtype, _ = self.form
        offsets = shapes = index = None
        if kind not in SCALAR_KINDS:
            offsets = positions(np.concatenate([[0], np.frombuffer(self.lengths, np.int64)]).cumsum())
        if kind == "tensor":
            shapes = positions(np.array(self.shapes, np.int64).ravel())
        if (n_entries := sum(map(len, self.rows))) < n_rows:
            entries = np.full(n_rows, -1)
            entries[np.fromiter(chain.from_iterable(self.rows), np.int64)] = np.arange(n_entries)
            index = positions(entries)
        return Column(self.name, kind, dtype, self.blocks or [_Array(self.packed, dtype)], offsets, shapes, index)


class ColumnsBuilder:
    """Collects fields a run of rows at a time. A field gets one column for each form that its values take."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, Form], _Entries] = {}

    def add(self, name: str, first_row: int, values: Sequence[Any]) -> None:
        """Values are bool, int, float, str, bytes or RawTensor, and None where a row lacks the field."""
        types = set(map(type, values))
        if len(types) == 1 and (form := _FORMS.get(type(values[0]))):
            self._extend(name, form, range(first_row, first_row + len(values)), values)
        elif types != {type(None)}:
            groups = defaultdict(list)
            for row, value in enumerate(values):
                if value is not None:
                    groups[_FORMS.get(type(value)) or ("tensor", value.dtype, len(value.shape))].append(row)
            for group, rows in groups.items():
                self._extend(name, Form(*group), np.add(rows, first_row).data, [values[row] for row in rows])

    def _extend(self, name: str, form: Form, rows: Sequence[int], values: Sequence[Any]) -> None:
        if (name, form) not in self._entries:
            self._entries[name, form] = _Entries(name, form)
        self._entries[name, form].extend(rows, values)

    def finish(self, n_rows: int) -> list[Column]:
        """Frees each growing column as soon as it is copied."""
        return [self._entries.pop(key).column(n_rows) for key in list(self._entries)]


def text_column(name: str, texts: Sequence[str]) -> Column:
    entries = _Entries(name, _FORMS[str])
    entries.extend(range(len(texts)), texts)
    return entries.column(len(texts))


def columns_of(items: dict[str, dict[str, Any]]) -> tuple[Column, list[Column]]:
    """The sorted keys and the fields of items whose values `ColumnsBuilder.add` takes."""
    keys = sorted(items)
    rows = [items[key] for key in keys]
    names = dict.fromkeys(chain.from_iterable(rows))
    if len(names) > MAX_FIELDS:
        raise ValueError(f"a shard holds at most {MAX_FIELDS} different fields, not {len(names)}")
    builder = ColumnsBuilder()
    for name in names:
        builder.add(name, 0, [row.get(name) for row in rows])
    return text_column("key", keys), builder.finish(len(keys))
