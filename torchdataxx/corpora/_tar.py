"""The members of a tar file, read in place."""

import tarfile
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from torchdataxx.corpora._manifest import fault, is_text


class Member(NamedTuple):
    number: int
    stem: str  # up to the first dot of the file's name
    label: str  # between the first dot and the last, if there are two
    extension: str  # in lower case, with its dot
    name: str


class Tar:
    def __init__(self, name: str, content: memoryview) -> None:
        self.name, self._content = name, content
        self.members: list[Member] = []
        edges: list[int] = []
        for entry in self._entries():
            path = entry.name.removeprefix("./")
            parent, slash, base = path.rpartition("/")
            stem, dot, rest = base.partition(".")
            if entry.isdir() or entry.issym() or entry.islnk() or not (stem and dot):
                continue
            if not entry.isreg() or entry.issparse() or not is_text(path) or not 0 <= entry.size <= len(content):
                raise fault(name, 0, f"{entry.name!r} is not a plain file with a UTF-8 name")
            label, _, extension = rest.rpartition(".")
            self.members.append(Member(len(self.members), parent + slash + stem, label, f".{extension.lower()}", path))
            edges += (entry.offset_data, entry.offset_data + entry.size)
        self._edges = np.array([*edges, len(content)], np.int64)

    def text(self, member: Member) -> str:
        start, end = self._edges[2 * member.number : 2 * member.number + 2]
        text = str(self._content[start:end], "utf-8-sig", "surrogateescape").strip()
        if not is_text(text):
            raise fault(f"{self.name}, sample {member.stem!r}", 0, f"its {member.extension} member is not UTF-8 text")
        return text

    def files(self, numbers: Sequence[int | None]) -> pa.Array:
        """The contents of those members. Every second entry of the dictionary is the gap between two members."""
        buffers = [None, pa.py_buffer(self._edges), pa.py_buffer(self._content)]
        entries = pa.Array.from_buffers(pa.large_binary(), len(self._edges) - 1, buffers)
        indices = pa.array([None if number is None else 2 * number for number in numbers], pa.int32())
        return pa.DictionaryArray.from_arrays(indices, entries)

    def _entries(self) -> list[tarfile.TarInfo]:
        try:
            with tarfile.open(fileobj=pa.BufferReader(self._content), mode="r:", encoding="utf-8") as tar:
                # Given a negative size, tarfile would go round in circles.
                entries = list(takewhile(lambda entry: tar.offset >= entry.offset_data, tar))
                end = tar.offset
        except (tarfile.TarError, OSError, ValueError, IndexError, OverflowError, MemoryError, RecursionError) as error:
            raise fault(self.name, 0, f"this is not a whole, uncompressed tar file: {error}") from None
        # tarfile takes a damaged header, the end of a file cut short and the seam of two joined files for the end.
        padding = np.frombuffer(self._content[end:], np.uint8)
        if end < 0 or len(padding) < tarfile.BLOCKSIZE or padding.any():
            raise fault(self.name, 0, f"this tar file is damaged or cut short at byte {end}")
        return entries
