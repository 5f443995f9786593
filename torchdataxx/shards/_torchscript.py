"""torchdata-xx's shards: a TorchScript archive of a module with a child for each item and an attribute for each field.

Only the attributes are read. The archive's code is never looked at.
"""

import io
import math
import struct
import zipfile
import zlib
from typing import Any

import numpy as np

from torchdataxx._C import _Array
from torchdataxx._table import Column, RawTensor, columns_of
from torchdataxx.shards import _pickles
from torchdataxx.shards._format import DTYPES
from torchdataxx.shards._pickles import Node

_STORAGE_DTYPES = {
    f"torch {name}Storage": dtype
    for name, dtype in {
        "Bool": "bool",
        "Byte": "uint8",
        "Char": "int8",
        "Short": "int16",
        "Int": "int32",
        "Long": "int64",
        "UInt16": "uint16",
        "UInt32": "uint32",
        "UInt64": "uint64",
        "Half": "float16",
        "BFloat16": "bfloat16",
        "Float": "float32",
        "Double": "float64",
        "ComplexFloat": "complex64",
    }.items()
}

# A pickle can repeat one value, and a stride of zero one element, without end. Items may take this much memory
# beyond the file's size.
_MAX_EXPANSION = 256 << 20
_BYTES_PER_FIELD = 64


class TorchScriptFile:
    """A mapped archive. Its tensors stay in place, unless they are strided."""

    def __init__(self, file: _Array) -> None:
        self._file, self._content = file, memoryview(file)
        with zipfile.ZipFile(_Reader(self._content)) as archive:
            # All names start with one folder, which is named after the file as it was first saved.
            self._entries = {entry.filename.partition("/")[2]: entry for entry in archive.infolist()}
        if "constants.pkl" not in self._entries:
            raise ValueError("it is a zip file, but torch.jit.save didn't write it")
        if "byteorder" in self._entries and bytes(self._checked("byteorder")) != b"little":
            raise ValueError("it was written on a big-endian machine")
        self._allowance = file.nbytes + _MAX_EXPANSION

    def columns(self) -> list[Column]:
        """The keys, and then the fields."""
        items = {}
        for key, child in self._attributes(_pickles.parse(bytes(self._checked("data.pkl")))).items():
            items[key] = {name: self._value(key, name, value) for name, value in self._attributes(child).items()}
        keys, columns = columns_of(items)
        return [keys, *columns]

    def verify(self) -> None:
        for name in self._entries:
            if name.startswith("data/"):
                self._checked(name)

    def _attributes(self, module: object) -> dict[str, Any]:
        if not (isinstance(module, Node) and module.name.startswith("__torch__")):
            raise ValueError("it is not a module with one child module for each item")
        self._spend(_BYTES_PER_FIELD * len(module.attributes))
        # Every module has the flag `training`, and a hook that is None.
        return {
            name: value
            for name, value in module.attributes.items()
            if value is not None and not (name == "training" and type(value) is bool)
        }

    def _value(self, key: str, name: str, value: object) -> object:
        if isinstance(value, str):
            self._spend(len(value))
        elif isinstance(value, Node) and value.name == "torch._utils _rebuild_tensor_v2":
            return self._tensor(*value.arguments[:4])
        elif not isinstance(value, int | float):
            raise ValueError(f"the field {name!r} of {key!r} is not a number, a string or a tensor")
        return value

    def _tensor(self, storage: Node, offset: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> RawTensor:
        _, storage_type, number, *_ = storage.arguments
        if storage_type.name not in _STORAGE_DTYPES or type(number) is not str:
            raise ValueError(f"it holds a tensor of an unknown type, {storage_type.name:.60}")
        if len(shape) > 32 or not all(type(n) is int and 0 <= n < 2**63 for n in (offset, *shape, *strides[:33])):
            raise ValueError("a tensor has an impossible shape")
        dtype = _STORAGE_DTYPES[storage_type.name]
        size = DTYPES[dtype][1]
        if not (nbytes := math.prod(shape) * size):
            return RawTensor(dtype, shape, _Array(b"", dtype))

        start, end = self._span(f"data/{number}")
        start += offset * size
        # NumPy checks that the view stays inside the storage.
        view = np.ndarray(shape, f"u{size}", self._content[start:end], 0, [stride * size for stride in strides])
        if view.flags.c_contiguous and start % size == 0:
            return RawTensor(dtype, shape, self._file.view(start, start + nbytes, dtype))
        self._spend(nbytes)
        return RawTensor(dtype, shape, _Array(view.tobytes(), dtype))

    def _spend(self, nbytes: int) -> None:
        self._allowance -= nbytes
        if self._allowance < 0:
            raise ValueError(f"its items would take over {_MAX_EXPANSION >> 20} MiB more than the file itself")

    def _span(self, name: str) -> tuple[int, int]:
        entry = self._entries[name]
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"its entry {name!r} is compressed, which torch.jit.save never does")
        # The local header ends with the lengths of the name and the padding that follow it.
        header = bytes(self._content[entry.header_offset : entry.header_offset + 30])
        if entry.header_offset < 0 or len(header) < 30 or not header.startswith(b"PK\3\4"):
            raise ValueError(f"it is damaged: its entry {name!r} is not where it should be")
        start = entry.header_offset + 30 + sum(struct.unpack("<HH", header[26:]))
        return start, start + entry.file_size

    def _checked(self, name: str) -> memoryview:
        content = self._content[slice(*self._span(name))]
        if zlib.crc32(content) != self._entries[name].CRC:
            raise ValueError(f"it is damaged: its entry {name!r} doesn't match its checksum")
        return content


class _Reader(io.RawIOBase):
    """Memory as a file. `io.BytesIO` would copy it."""

    def __init__(self, content: memoryview) -> None:
        self._content, self._position = content, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, len(self._content))[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        data = bytes(self._content[self._position :][: None if size < 0 else size])
        self._position += len(data)
        return data
