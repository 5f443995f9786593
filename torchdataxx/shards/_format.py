"""Columns as a safetensors file, and back. docs/shards.md describes the format.

The safetensors library isn't used, because it copies what it reads and writes its metadata in a random order.
"""

import json
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from torchdataxx._C import _Array
from torchdataxx._table import MAX_FIELDS, Column

FORMAT = "torchdataxx-shard"
VERSION = "1"

# safetensors' name for each dtype, and its size.
DTYPES = {
    "bool": ("BOOL", 1),
    "uint8": ("U8", 1),
    "int8": ("I8", 1),
    "uint16": ("U16", 2),
    "int16": ("I16", 2),
    "float16": ("F16", 2),
    "bfloat16": ("BF16", 2),
    "uint32": ("U32", 4),
    "int32": ("I32", 4),
    "float32": ("F32", 4),
    "uint64": ("U64", 8),
    "int64": ("I64", 8),
    "float64": ("F64", 8),
    "complex64": ("C64", 8),
}
_DTYPE_NAMED = {code: dtype for dtype, (code, _) in DTYPES.items()}

_MAX_HEADER_BYTES = 16 << 20
_MAX_COLUMNS = 4 * MAX_FIELDS
_PARTS = ("offsets", "shapes", "index")
_BULK_KINDS = ("bytes", "tensor")
_BULK_ALIGNMENT = 64
_BLANK_CHECKSUM = "00000000"


class _Stored(NamedTuple):
    name: str
    dtype: str
    blocks: list[Any]

    @property
    def nbytes(self) -> int:
        return sum(memoryview(block).nbytes for block in self.blocks)


def encode(keys: Column, columns: list[Column], notes: dict[str, str]) -> list[Any]:
    """The pieces of the file, in order. `notes` go into its metadata."""
    if len(columns) > _MAX_COLUMNS:
        raise ValueError(f"a shard holds at most {_MAX_COLUMNS} columns, and these items need {len(columns)}")
    outline, bulk, described = _arrays([keys, *columns])
    # Wide elements go first, so that every array is aligned although safetensors allows no gaps.
    for arrays in outline, bulk:
        arrays.sort(key=lambda array: -DTYPES[array.dtype][1])
    outline.append(_Stored("padding", "uint8", [bytes(-sum(array.nbytes for array in outline) % _BULK_ALIGNMENT)]))
    outline_blocks, bulk_blocks = ([block for array in part for block in array.blocks] for part in (outline, bulk))

    metadata = {
        "format": FORMAT,
        "version": VERSION,
        "checksum": _BLANK_CHECKSUM,
        "bulk_checksum": _checksum(bulk_blocks),
        "columns": _compact_json(described),
        **notes,
    }
    header: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for array in outline + bulk:
        (code, size), start = DTYPES[array.dtype], end
        end += array.nbytes
        header[array.name] = {"dtype": code, "shape": [(end - start) // size], "data_offsets": [start, end]}
    metadata["checksum"] = _checksum([_framed(header), *outline_blocks])
    return [_framed(header), *outline_blocks, *bulk_blocks]


def _arrays(columns: list[Column]) -> tuple[list[_Stored], list[_Stored], list[dict[str, str]]]:
    outline: list[_Stored] = []
    bulk: list[_Stored] = []
    described: dict[str, dict[str, str]] = {}
    for column in columns:
        prefix = column.name
        while prefix in described:
            prefix += "_"
        described[prefix] = {"field": column.name, "type": column.kind, "arrays": prefix}
        values = _Stored(f"{prefix}.values", column.dtype, column.values)
        (bulk if column.kind in _BULK_KINDS else outline).append(values)
        parts = {part: getattr(column, part) for part in _PARTS}
        outline += (_Stored(f"{prefix}.{part}", array.dtype, [array]) for part, array in parts.items() if array)
    return outline, bulk, list(described.values())


def _compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _framed(header: dict[str, Any]) -> bytes:
    text = _compact_json(header).encode()
    text += b" " * (-(8 + len(text)) % _BULK_ALIGNMENT)
    if len(text) > _MAX_HEADER_BYTES:
        raise ValueError(f"the fields' names are too long for a header of {_MAX_HEADER_BYTES >> 20} MiB")
    return len(text).to_bytes(8, "little") + text


def _checksum(pieces: Iterable[Any]) -> str:
    crc = 0
    for piece in pieces:
        crc = zlib.crc32(piece, crc)
    return f"{crc:08x}"


class ShardFile:
    """A mapped shard, checked in everything but its bulk: the values of bytes and tensors."""

    def __init__(self, file: _Array) -> None:
        self._file, self._content = file, memoryview(file)
        self._start = 8 + int.from_bytes(self._content[:8], "little")
        if bytes(self._content[8:9]) != b"{" or self._start > 8 + _MAX_HEADER_BYTES:
            raise ValueError("it is neither a safetensors file nor a TorchScript archive")
        self._require_size(self._start)
        header = bytes(self._content[: self._start])
        self._arrays = json.loads(header[8:].decode())
        self.metadata: dict[str, str] = self._arrays.pop("__metadata__", None) or {}
        if self.metadata.get("format") != FORMAT:
            raise ValueError("it is a safetensors file, but save_shard didn't write it")
        if self.metadata["version"] != VERSION:
            raise ValueError(f"its format version is {self.metadata['version']!r:.20}; upgrade torchdataxx to read it")

        size = self._start + max(array["data_offsets"][1] for array in self._arrays.values())
        self._require_size(size)
        if size < file.nbytes:
            raise ValueError(f"it has {file.nbytes} bytes, and its header describes only {size}")
        self._bulk_start = self._start + self._arrays["padding"]["data_offsets"][1]
        expected = self.metadata["checksum"]
        blanked = header.replace(f'"checksum":"{expected}"'.encode(), f'"checksum":"{_BLANK_CHECKSUM}"'.encode(), 1)
        if _checksum([blanked, self._content[self._start : self._bulk_start]]) != expected:
            raise ValueError("it is damaged: its header, offsets, text or numbers don't match their checksum")

    def columns(self) -> list[Column]:
        """The keys, and then the fields."""
        described = json.loads(self.metadata["columns"])
        if not 1 <= len(described) <= 1 + _MAX_COLUMNS or len({c["arrays"] for c in described}) < len(described):
            raise ValueError(f"it must have from 1 to {1 + _MAX_COLUMNS} columns, each with its own arrays")
        return [self._column(column["field"], column["type"], column["arrays"]) for column in described]

    def verify(self) -> None:
        if _checksum([self._content[self._bulk_start :]]) != self.metadata["bulk_checksum"]:
            raise ValueError("it is damaged: its bytes or tensors don't match their checksum")

    def _column(self, name: str, kind: str, prefix: str) -> Column:
        values = self._array(f"{prefix}.values")
        if kind == "str":
            _require_utf8(values)
        parts = {part: self._array(f"{prefix}.{part}") for part in _PARTS if f"{prefix}.{part}" in self._arrays}
        return Column(name, kind, values.dtype, [values], **parts)

    def _array(self, name: str) -> _Array:
        array = self._arrays[name]
        start, end = array["data_offsets"]
        return self._file.view(self._start + start, self._start + end, _DTYPE_NAMED[array["dtype"]])

    def _require_size(self, size: int) -> None:
        if self._file.nbytes < size:
            raise ValueError(f"it is cut short: it has {self._file.nbytes} bytes, and needs at least {size}")


def _require_utf8(text: _Array) -> None:
    str(memoryview(text), "utf-8")
