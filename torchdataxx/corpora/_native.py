"""Arrow's columns as the core's. Text, bytes and tensors stay where they are."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from torchdataxx._C import _Array
from torchdataxx._table import Column, offsets_of, positions
from torchdataxx.corpora._columns import as_text, holds_bytes, is_number, is_string


def column_of(name: str, values: pa.ChunkedArray) -> Column:
    """A row that is null lacks the field. A type that an item can't hold becomes text."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _looked_up(name, values)
    if pa.types.is_boolean(kind) or is_number(kind):
        column = _scalars(name, values)
    elif is_string(kind) or kind in (pa.binary(), pa.large_binary()):
        column = _spans(name, values)
    elif tensors := _tensors(name, values):
        column = tensors
    elif holds_bytes(kind):
        raise ValueError(f"an item can't hold the column {name!r}, of type {kind}; leave it out of the table")
    else:
        return column_of(name, as_text(values))
    if values.null_count:
        return replace(column, index=positions(np.where(values.is_null().to_numpy(), -1, np.arange(len(values)))))
    return column


def _borrow(array: NDArray[Any]) -> _Array:
    return _Array.borrow(array.data, array.dtype.name)


def _looked_up(name: str, values: pa.ChunkedArray) -> Column:
    index = np.full(len(values), -1, np.int32)
    n_rows = n_entries = 0
    for chunk in values.chunks:
        numbers = chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy()
        np.add(numbers, n_entries, out=index[n_rows : n_rows + len(chunk)], where=numbers >= 0)
        n_rows += len(chunk)
        n_entries += len(chunk.dictionary)
    entries = pa.chunked_array([chunk.dictionary for chunk in values.chunks])
    return column_of(name, entries).reordered(positions(index))


def _scalars(name: str, values: pa.ChunkedArray) -> Column:
    if pa.types.is_boolean(values.type):
        kind, dtype, filler = "bool", "bool", pa.scalar(False)
    elif pa.types.is_integer(values.type):
        kind, dtype, filler = "int", "int64", pa.scalar(0)
    else:
        kind, dtype, filler = "float", "float64", pa.scalar(0.0)
    if values.type == pa.uint64() and pc.max(values).as_py() >= 2**63:
        return _spans(name, as_text(values))
    values = values.cast(filler.type)
    numbers = (values.fill_null(filler) if values.null_count else values).to_numpy()
    return Column(name, kind, dtype, [_borrow(numbers)])


def _spans(name: str, values: pa.ChunkedArray) -> Column:
    width = np.int32 if values.type in (pa.string(), pa.binary()) else np.int64
    blocks, runs = [], []
    for chunk in filter(len, values.chunks):
        _, offsets, data = chunk.buffers()
        run = np.frombuffer(offsets, width, chunk.offset + len(chunk) + 1)[chunk.offset :]
        blocks.append(_Array.borrow(memoryview(data or b"")[run[0] : run[-1]], "uint8"))
        runs.append(run)
    is_in_place = len(runs) == 1 and runs[0][0] == 0
    offsets = _borrow(runs[0]) if is_in_place else offsets_of(*map(np.diff, runs))
    return Column(name, "str" if is_string(values.type) else "bytes", "uint8", blocks, offsets)


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _tensors(name: str, values: pa.ChunkedArray) -> Column | None:
    """Nothing unless every row is a rectangular nest of lists of numbers."""
    blocks, shapes = [], []
    for chunk in filter(len, values.chunks):
        sizes = []
        counts = np.ones(len(chunk), np.int64)
        while _is_list(chunk.type):
            lengths = chunk.value_lengths().fill_null(0).to_numpy()
            size = np.append(lengths, 0)[counts.cumsum() - counts] * (counts > 0)
            if not np.array_equal(lengths, size.repeat(counts)):
                return None
            sizes.append(size)
            counts = counts * size
            chunk = chunk.flatten()
        if chunk.null_count or not (is_number(chunk.type) or pa.types.is_boolean(chunk.type)):
            return None
        blocks.append(_borrow(chunk.to_numpy(zero_copy_only=False)))
        shapes.append(np.stack(sizes, axis=1))
    offsets = offsets_of(*(shape.prod(axis=1) for shape in shapes))
    return Column(name, "tensor", blocks[0].dtype, blocks, offsets, positions(np.concatenate(shapes).ravel()))
