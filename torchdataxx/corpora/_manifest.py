"""The lines and cells of a manifest, and errors that point into it."""

import math
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

StrPath = str | PathLike[str]

# What a CSV writer makes of a cell. A transcript that only happens to start and end with a quote has no doubled one.
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def place(file: StrPath, line: int) -> str:
    """`line` is 0 where a whole file is meant."""
    return f"{file}, line {line}" if line else f"{file}"


def fault(file: StrPath, line: int, cause: str) -> ValueError:
    return ValueError(f"{place(file, line)}: {cause}")


def lines(file: StrPath) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank, with their numbers and their line ends."""
    with Path(file).open(encoding="utf-8-sig", errors="surrogateescape") as stream:
        for number, line in enumerate(stream, 1):
            if "\0" in line or not (line.isascii() or is_text(line)):
                raise fault(file, number, "this is not UTF-8 text, or it holds a NUL; save the file as UTF-8")
            if not line.isspace():
                yield number, line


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
