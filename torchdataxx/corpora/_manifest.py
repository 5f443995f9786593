"""The lines and cells of a manifest, and errors that point into it."""

import gzip
import io
import math
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from torchdataxx._C import _Array

StrPath = str | PathLike[str]

# What a CSV writer makes of a cell. A transcript that only happens to start and end with a quote has no doubled one.
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def place(file: StrPath, line: int) -> str:
    """`line` is 0 where a whole file is meant."""
    return f"{file}, line {line}" if line else f"{file}"


def fault(file: StrPath, line: int, cause: str) -> ValueError:
    return ValueError(f"{place(file, line)}: {cause}")


def suffix_of(file: StrPath) -> str:
    """In lower case, and looking past `.gz`."""
    return Path(str(file).lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(file: StrPath, content: _Array | None = None) -> Iterator[TextIO]:
    """The file, or its `content` where that is at hand. Bytes that aren't UTF-8 are left for `require_text`."""
    with Path(file).open("rb") if content is None else io.BytesIO(memoryview(content)) as stored:
        stream = gzip.GzipFile(fileobj=stored) if str(file).lower().endswith(".gz") else stored
        try:
            with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape") as text:
                yield text
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise fault(file, 0, f"this gzip file is damaged or cut short: {error}") from None


def lines(file: StrPath, content: _Array | None = None) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank, with their numbers and their line ends."""
    with open_text(file, content) as stream:
        for number, line in enumerate(stream, 1):
            require_text(file, number, line)
            if not line.isspace():
                yield number, line


def whole_text(file: StrPath) -> str:
    """A transcript that has a file of its own, on one line."""
    return " ".join(text.strip() for _, text in lines(file))


def require_text(file: StrPath, line: int, text: str) -> None:
    if "\0" in text or not (text.isascii() or is_text(text)):
        raise fault(file, line, "this is not UTF-8 text, or it holds a NUL; save the file as UTF-8")


def is_text(text: str) -> bool:
    return not _NOT_TEXT.search(text)


def cells(file: StrPath, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """One row a line, whatever quotes it holds. Rows of empty cells are left out."""
    for number, line in lines(file):
        row = [*map(str.strip, line.split(delimiter))]
        if '"' in line:
            # No id or path starts with a quote, so one that does shows a writer that quotes every cell.
            quotes_all = row[0].startswith('"')
            row = [
                cell[1:-1].replace('""', '"').strip()
                if (quotes_all or '""' in cell) and _QUOTED.fullmatch(cell)
                else cell
                for cell in row
            ]
        if any(row):
            yield number, row


def seconds(file: StrPath, line: int, name: str, value: object) -> float:
    """A time, from a number or its text."""
    try:
        if type(value) in (float, int, str) and 0 <= (number := float(value)) < math.inf:  # type: ignore[arg-type]
            return number
    except (ValueError, OverflowError):
        pass
    raise fault(file, line, f"{name} must be a number that isn't negative, such as 1.5, not {value!r:.60}")
