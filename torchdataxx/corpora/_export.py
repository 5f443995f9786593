"""A dataset as an Arrow table."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from torchdataxx._C import Dataset
from torchdataxx.corpora._columns import array_of, concatenate
from torchdataxx.corpora._tables import EXPORTED

_CHUNK_ROWS = 4096


def table_of_dataset(dataset: Dataset) -> pa.Table:
    """Each column is one array, which a dataset can use in place."""
    keys = dataset.keys
    tables = []
    for start in range(0, len(keys), _CHUNK_ROWS):
        items = [dataset[row] for row in range(start, min(start + _CHUNK_ROWS, len(keys)))]
        names = dict.fromkeys(chain.from_iterable(items))
        columns = {name: _array([item.get(name) for item in items]) for name in names if name != "key"}
        tables.append(pa.table({"key": _array(keys[start : start + _CHUNK_ROWS]), **columns}))
    return concatenate(tables).combine_chunks().replace_schema_metadata({EXPORTED: b"1"})


def _array(values: Sequence[Any]) -> pa.Array:
    if any(isinstance(value, torch.Tensor) for value in values):
        return pa.array([None if value is None else _nested(value.numpy(force=True)) for value in values])
    if any(isinstance(value, bytes) for value in values):
        if any(isinstance(value, str) for value in values):
            raise ValueError("a field holds bytes in some items and text in others, and a column can't hold both")
        return pa.array(values, pa.large_binary())
    array = array_of(values)
    return array.cast(pa.large_string()) if array.type == pa.string() else array


def _nested(array: np.ndarray[Any, Any]) -> Any:
    """Arrow takes arrays of one dimension, and lists of them."""
    return list(map(_nested, array)) if array.ndim > 1 else array[()]
