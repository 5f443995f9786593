"""Files with one JSON object a line."""

import json
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.json

from torchdataxx.corpora._columns import FILE, LINE, concatenate, numbered, table_of_objects
from torchdataxx.corpora._manifest import StrPath, fault, is_text, open_text, require_text
from torchdataxx.corpora._reading import Reading

_BLOCK_CHARACTERS = 1 << 20

_decode = json.JSONDecoder().raw_decode


def read_json_lines(reading: Reading, file: StrPath) -> pa.Table:
    tables = []
    first_line = 1
    with open_text(file) as stream:
        while block := stream.read(_BLOCK_CHARACTERS) + stream.readline():
            n_lines = block.count("\n") + (not block.endswith("\n"))
            table = _regular_block(block, n_lines)
            if table is None:
                tables.append(table_of_objects(_objects(reading, file, block, first_line)))
            else:
                tables.append(numbered(table, file, LINE, first_line))
            first_line += n_lines
            reading.progress.show("Reading rows", first_line - 1)
    return concatenate(tables)


def parse_object(file: StrPath, line: int, text: str) -> dict[str, Any]:
    text = text.strip()
    try:
        entry, end = _decode(text)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise fault(file, line, f"expected one JSON object a line: {cause}") from None
    if type(entry) is not dict or end < len(text):
        raise fault(file, line, "expected one JSON object a line, and nothing else")
    if "\\u" in text and not all(is_text(part) for part in (*entry, *entry.values()) if type(part) is str):
        raise fault(file, line, "a string holds the escape of a NUL, or of half a character")
    return entry


def _regular_block(block: str, n_lines: int) -> pa.Table | None:
    """Nothing for a block with a fault, a blank line or a field of mixed types: pyarrow can't tell the line of any."""
    if "\\u0000" in block or "\n\n" in block or block.startswith("\n"):
        return None
    try:
        content = block.encode()
        options = pyarrow.json.ReadOptions(use_threads=False, block_size=len(content) + 1)
        # Arrow's own allocator would waste a quarter as much again on these many small arrays.
        table = pyarrow.json.read_json(pa.BufferReader(content), options, memory_pool=pa.system_memory_pool())
    except (pa.ArrowException, UnicodeEncodeError):
        return None
    # pyarrow takes any string that looks like a date for one.
    return (
        table if len(table) == n_lines and table.num_columns and "timestamp[" not in str(table.schema.types) else None
    )


def _objects(reading: Reading, file: StrPath, block: str, first_line: int) -> Iterator[dict[str, Any]]:
    for line, text in enumerate(block.split("\n"), first_line):
        if text.strip():
            with reading:
                require_text(file, line, text)
                yield {**parse_object(file, line, text), FILE: str(file), LINE: line}
