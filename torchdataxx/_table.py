"""The columns of a native table, and how the items of a shard become columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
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
    return _Array.borrow(np.ascontiguousarray(array, dtype).data, dtype)


def offsets_of(*lengths: NDArray[Any]) -> _Array:
    """Where entries of those lengths start, and where the last one ends."""
    total = sum(int(part.sum()) for part in lengths)
    offsets = np.concatenate([[0], *lengths], dtype=np.int32 if total < 2**31 else np.int64, casting="unsafe")
    return positions(offsets.cumsum(dtype=offsets.dtype, out=offsets))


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
        """Row i becomes what row order[i] was, or lacks the field for -1. Columns that no row lacks share `order`."""
        if self.index is None:
            return replace(self, index=order)
        return replace(self, index=positions(np.append(elements(self.index), np.int32(-1))[elements(order)]))

    def native(self, folder: str = "") -> _Column:
        starts = ends = None
        if offsets := self.offsets:
            width = 4 if offsets.dtype == "int32" else 8
            starts = offsets.view(0, offsets.nbytes - width, offsets.dtype)
            ends = offsets.view(width, offsets.nbytes, offsets.dtype)
        return _Column(self.name, self.kind, self.values, starts, ends, self.shapes, self.index, folder)


def _column(name: str, form: Form, values: Sequence[Any]) -> Column:
    """Numbers and text are packed. Bytes and tensors are only referred to."""
    kind, dtype, _ = form
    if kind in SCALAR_KINDS:
        return Column(name, kind, dtype, [_Array(np.array(values, dtype).data, dtype)])
    if kind == "str":
        text = "".join(values)
        lengths = map(len, values if text.isascii() else map(str.encode, values))
        return Column(name, kind, dtype, [_Array(text.encode(), dtype)], offsets_of(np.fromiter(lengths, np.int64)))
    if kind == "bytes":
        return Column(name, kind, dtype, list(values), offsets_of(np.fromiter(map(len, values), np.int64)))
    shapes = np.array([tensor.shape for tensor in values], np.int64)
    blocks = [tensor.data for tensor in values]
    return Column(name, kind, dtype, blocks, offsets_of(shapes.prod(axis=1)), positions(shapes.ravel()))


def _columns_of_field(name: str, values: Sequence[Any]) -> Iterator[Column]:
    """One for each form that the values take. They are None where a row lacks the field."""
    if len(set(map(type, values))) == 1 and (form := _FORMS.get(type(values[0]))):
        yield _column(name, form, values)
        return
    groups = defaultdict(list)
    for row, value in enumerate(values):
        if value is not None:
            groups[_FORMS.get(type(value)) or ("tensor", value.dtype, len(value.shape))].append(row)
    for group, rows in groups.items():
        column = _column(name, Form(*group), [values[row] for row in rows])
        index = np.full(len(values), -1)
        index[rows] = np.arange(len(rows))
        yield replace(column, index=positions(index)) if len(rows) < len(values) else column


def columns_of(items: dict[str, dict[str, Any]]) -> tuple[Column, list[Column]]:
    """The sorted keys and the fields of items whose values are bool, int, float, str, bytes or RawTensor."""
    keys = sorted(items)
    rows = [items[key] for key in keys]
    names = dict.fromkeys(chain.from_iterable(rows))
    if len(names) > MAX_FIELDS:
        raise ValueError(f"a shard holds at most {MAX_FIELDS} different fields, not {len(names)}")
    columns = [column for name in names for column in _columns_of_field(name, [row.get(name) for row in rows])]
    return _column("key", _FORMS[str], keys), columns
