"""Tables with a header, as spreadsheets and data frames save them.

Python's parser reads the rows, because pyarrow's takes an unclosed quote for a long cell and gives no line numbers.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._columns import put, table_of_rows
from torchdataxx.corpora._fields import usual_columns
from torchdataxx.corpora._manifest import StrPath, fault, lines, open_text, require_text
from torchdataxx.corpora._reading import Reading

_DELIMITERS = "\t,;|"
MOST_TITLE_LINES = 20
_LATER_LINE_WITH_A_CLIP = re.compile(rf"\n.*({'|'.join(map(re.escape, EXTENSIONS))})([{_DELIMITERS}]|$)", re.I | re.M)
_QUOTE_ADVICE = "a cell that starts with a quote must be wrapped in quotes, with its own quotes doubled"
_WHOLE_NUMBER = "^(0|-?[1-9][0-9]{0,17})$"
_NUMBER = r"^-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def read_csv(reading: Reading, file: StrPath, chosen: Mapping[str, str]) -> pa.Table:
    line, delimiter, header = _find_header(file, chosen)
    names = [name for name in header if name]
    for name in names:
        if names.count(name) > 1:
            raise fault(file, line, f"the header has the column {name!r} twice")
    table = table_of_rows(_rows(reading, file, line, delimiter, header), names)
    # A transcript or a speaker's name stays text, even if it is all digits.
    known = usual_columns(names, chosen).values()
    for name in names:
        if len(table) and name not in known:
            table = put(table, name, _numbers_if_all_are(table[name]))
    return table


def _find_header(file: StrPath, chosen: Mapping[str, str]) -> tuple[int, str, list[str]]:
    """The first line that names the column with the audio, its delimiter, and its cells."""
    top = list(islice(lines(file), MOST_TITLE_LINES))
    for line, text in top:
        splits = {delimiter: next(csv.reader([text], delimiter=delimiter)) for delimiter in _DELIMITERS}
        delimiter = max(splits, key=lambda delimiter: len(splits[delimiter]))
        header = [cell.strip() for cell in splits[delimiter]]
        if usual_columns(header, chosen).get("path") in header:
            return line, delimiter, header
    raise fault(
        file,
        0,
        f"found no header with a column such as {chosen.get('path', 'path')!r}; name the column with the audio, as in "
        f"columns={{'path': ...}}. The file starts with {top[0][1].strip() if top else ''!r:.200}",
    )


def _records(reading: Reading, file: StrPath, header_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the line on which it starts."""
    with open_text(file) as stream:
        below_header = (text.rstrip(" \n") + "\n" for text in islice(stream, header_line, None))
        reader = csv.reader(below_header, delimiter=delimiter, skipinitialspace=True, strict=True)
        while True:
            line = header_line + reader.line_num + 1
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                problem = fault(file, line, f"{error}; {_QUOTE_ADVICE}")
                # Skipping would lose the good rows that an unclosed quote has swallowed.
                if header_line + reader.line_num > line:
                    raise problem from None
                with reading:
                    raise problem from None


def _rows(reading: Reading, file: StrPath, header_line: int, delimiter: str, header: list[str]) -> Iterator[list[Any]]:
    named = [number for number, name in enumerate(header) if name]
    width = named[-1] + 1
    for line, record in _records(reading, file, header_line, delimiter):
        row = [cell.strip() for cell in record]
        content = "".join(row)
        if not content or row == header:
            continue
        if "\n" in content and any(map(_LATER_LINE_WITH_A_CLIP.search, row)):
            raise fault(file, line, f"a quoted cell runs on into the next rows; {_QUOTE_ADVICE}")
        with reading:
            require_text(file, line, content)
            if len(row) < width or any(row[width:]):
                raise fault(file, line, f"this row has {len(row)} cells, and the header has {width}")
            yield [file, line, *(row[number] for number in named)]


def _numbers_if_all_are(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    filled = pc.if_else(pc.equal(texts, ""), None, texts)
    for pattern, kind in (_WHOLE_NUMBER, pa.int64()), (_NUMBER, pa.float64()):
        if pc.all(pc.match_substring_regex(filled, pattern)).as_py():
            return filled.cast(kind)
    return texts
