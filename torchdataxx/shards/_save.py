"""Writing a shard."""

import sys
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from torchdataxx._C import Dataset
from torchdataxx._files import expanded, write_atomically
from torchdataxx._table import RawTensor, columns_of
from torchdataxx.shards._format import DTYPES, encode
from torchdataxx.shards._remote import is_url

Items = Mapping[str, Mapping[str, Any]]

_PLAIN_TYPES = frozenset({bool, float, str, bytes})
_NUMPY_DTYPES = {np.dtype(name): name for name in DTYPES if name != "bfloat16"}


def save_shard(items: Items | Dataset, path: str | PathLike[str]) -> None:
    """Writes items to one file. It appears whole or not at all, and the same items always give the same bytes.

    Args:
        items: A dataset, or `{key: item}`. Values are bool, int, float, str, bytes, tensors and NumPy arrays. Items
            may differ in their fields and in those fields' types.
        path: The file, by convention ending in `.safetensors`.

    >>> tdx.save_shard({"a": {"wave": torch.zeros(3), "text": "Hello."}}, "shard.safetensors")
    >>> tdx.load_shard("shard.safetensors")["a"]
    {'wave': tensor([0., 0., 0.]), 'text': 'Hello.'}
    """
    if is_url(path):
        raise ValueError(f"cannot write to the URL {path!r}: save the shard to a file, and upload that")
    write_shard(items.to_map() if isinstance(items, Dataset) else items, expanded(path), {})


def write_shard(items: Items, path: Path, notes: dict[str, str]) -> None:
    if not isinstance(items, Mapping):
        raise TypeError(f"items must be a Dataset or a dict of items by key, not {type(items).__name__}")
    storable = {key: _storable_item(key, item) for key, item in items.items()}
    write_atomically(path, encode(*columns_of(storable), notes))


def _storable_item(key: object, item: object) -> dict[str, Any]:
    if not isinstance(key, str) or not (type(item) is dict or isinstance(item, Mapping)):
        raise TypeError(f"expected a str key and a dict, not {key!r:.60} and {type(item).__name__}")
    storable = dict(item)
    for name, value in item.items():
        try:
            if not isinstance(name, str):
                raise TypeError("its name is not a str")
            if type(value) not in _PLAIN_TYPES:
                storable[name] = _storable(value)
        except (TypeError, OverflowError) as error:
            raise type(error)(f"cannot save the field {name!r} of {key!r}: {error}") from None
    return storable


def _storable(value: object) -> object:
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise OverflowError("it doesn't fit 64 bits")
        return int(value)
    # Where torch has not been imported there are no tensors, and importing it is slow.
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
        if value.dtype == torch.bfloat16:
            return _raw(value.view(torch.int16).numpy(force=True))._replace(dtype="bfloat16")
        return _raw(value.numpy(force=True))
    if isinstance(value, np.ndarray):
        return _raw(value)
    if isinstance(value, np.bool_ | np.integer | np.str_ | np.bytes_):
        return plain if type(plain := value.item()) in _PLAIN_TYPES else _storable(plain)
    if isinstance(value, float | np.floating):
        return float(value)
    raise TypeError(f"a shard holds bool, int, float, str, bytes and tensors, not {type(value).__name__}")


def _raw(array: NDArray[Any]) -> RawTensor:
    dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    if dtype not in _NUMPY_DTYPES:
        raise TypeError(f"a shard holds no tensors of {array.dtype}")
    return RawTensor(_NUMPY_DTYPES[dtype], array.shape, np.ascontiguousarray(array, dtype))
