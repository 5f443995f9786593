"""Makes a reader's rows into a table, a few thousand at a time so that few Python objects are ever alive."""

from __future__ import annotations

import math
import re
import warnings
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from torchdataxx._C import Dataset, _Array, _Column, _sort_rows, _table, _trim_heap
from torchdataxx._table import Column, ColumnsBuilder, elements, positions, text_column
from torchdataxx.corpora._manifest import fault, place

# The file and the line that describe a clip, its key, and then the values of its fields, None for one that it lacks.
Row = tuple[Any, ...]
# The same values, by field. The first three are under names that no field has.
Chunk = dict[str, Sequence[Any]]
FILE, LINE, KEY = "\0file", "\0line", "\0key"

_CHUNK_ROWS = 4096
_SPEAKER_NUMBER = re.compile("0|[1-9][0-9]{0,8}")
# What each reader looks for.
_SOUGHT = {
    "common_voice": "rows below the header",
    "filelist": "lines of path|text or path|speaker|text",
    "folder": "audio files, such as *.wav, *.flac and *.mp3, at any depth",
    "jsonl": "lines that each hold a JSON object with audio_filepath",
    "kaldi": "entries in wav.scp, or in segments if there is one",
    "librispeech": "lines in *.trans.txt files, at any depth",
    "libritts": "*.normalized.txt and *.trans.tsv files, at any depth",
    "ljspeech": "lines of id|text in the metadata file",
    "webdataset": "*.tar files with audio members",
}


def chunks(rows: Iterable[Row], fields: Sequence[str]) -> Iterator[Chunk]:
    rows = iter(rows)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        yield dict(zip((FILE, LINE, KEY, *fields), zip(*chunk, strict=True), strict=True))


class Assembly:
    """The columns of a corpus, sorted by key. Speakers are stored once each, and numbered."""

    def __init__(self, reader: str, source: object, chunks: Iterable[Chunk]) -> None:
        self._reader = reader
        self._files: list[str] = []
        self._lines = array("q")
        self._speakers: dict[str | None, int] = {None: -1}
        self._speaker_rows = array("q")
        self._unreadable: list[int] = []

        builder = ColumnsBuilder()
        for chunk in chunks:
            first_row = len(self._lines)
            self._note(chunk, first_row)
            for name, values in chunk.items():
                builder.add(name, first_row, values)
        if not self._lines:
            raise fault(f"{source}", 0, f"found no clips; looked for {_SOUGHT[reader]}")

        keys, *columns = builder.finish(len(self._lines))
        self.order = self._sorted(keys)
        self.keys = keys.reordered(self.order)
        self.columns = [column.reordered(self.order) for column in columns] + self._speaker_columns()
        if self._unreadable:
            warnings.warn(
                f"{len(self._unreadable)} clips of {source} can't be read and have the duration nan; the first is "
                f"{_text(keys, self._unreadable[0])!r}. `torchdataxx inspect` lists them all, with the causes.",
                stacklevel=4,
            )
        is_large = len(self._lines) > _CHUNK_ROWS
        del self._files, self._lines, self._speaker_rows
        if is_large:
            _trim_heap()

    def dataset(self, first_columns: list[_Column], arguments: dict[str, Any]) -> Dataset:
        columns = first_columns + [column.native() for column in self.columns]
        given = {name: value for name, value in arguments.items() if value}
        return _table(self.keys.native(), columns, f"corpora.{self._reader}", given)

    def _note(self, chunk: Chunk, first_row: int) -> None:
        """Takes out what doesn't become a plain column."""
        self._files += chunk.pop(FILE)
        self._lines.extend(chunk.pop(LINE))
        self._unreadable += (np.flatnonzero(np.isnan(chunk["duration"])) + first_row).tolist()
        speakers = chunk.pop("speaker", ())
        for speaker in set(speakers).difference(self._speakers):
            self._speakers[speaker] = len(self._speakers) - 1
        self._speaker_rows.extend(map(self._speakers.__getitem__, speakers))

    def _sorted(self, keys: Column) -> _Array:
        order, duplicate = _sort_rows(keys.native())
        if duplicate:
            first, second = ((self._files[row], self._lines[row]) for row in duplicate)
            raise fault(*second, f"duplicate id {_text(keys, duplicate[0])!r}, first seen in {place(*first)}")
        return positions(elements(order))

    def _speaker_columns(self) -> list[Column]:
        names = sorted((name for name in self._speakers if name is not None), key=_natural_order)
        if not names:
            return []
        # The extra last element serves the rows that have no speaker.
        ids = np.full(len(names) + 1, -1)
        ids[[self._speakers[name] for name in names]] = range(len(names))
        index = positions(ids[np.frombuffer(self._speaker_rows, np.int64)[elements(self.order)]])
        # A list that numbers its speakers means those numbers, which its sister list for validation shares.
        is_numbered = self._reader in ("filelist", "jsonl") and all(map(_SPEAKER_NUMBER.fullmatch, names))
        every_id = positions(np.array(list(map(int, names))) if is_numbered else np.arange(len(names)))
        return [
            replace(text_column("speaker", names), index=index),
            Column("speaker_id", "int", every_id.dtype, [every_id], index=index),
        ]


def _natural_order(name: str) -> tuple[float, str]:
    """Whole numbers by value, so that speakers who are already numbered from 0 keep their numbers."""
    return (len(name) if name.isdecimal() else math.inf, name)


def _text(column: Column, entry: int) -> str:
    assert column.offsets is not None
    start, end = elements(column.offsets)[entry : entry + 2]
    return str(memoryview(column.values[0])[start:end], "utf-8")
