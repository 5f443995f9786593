"""Corpora with one manifest whose cells are separated by bars."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._audio_files import clips_folder
from torchdataxx.corpora._cell_order import Rows, is_speaker_then_text, is_text_twice
from torchdataxx.corpora._columns import KEY, has, put, table_of_rows, without
from torchdataxx.corpora._fields import USUAL_NAMES, checked, keyed_by_path, plain_name, with_usual_names
from torchdataxx.corpora._manifest import StrPath, cells, fault
from torchdataxx.corpora._reading import Reading

_ROWS_JUDGED = 200


class _Layout(NamedTuple):
    """What the cells mean where neither a header nor the caller says."""

    first: str
    middle: str
    fits: Callable[[Rows], bool]
    description: str


_LJSPEECH = _Layout("id", "original_text", is_text_twice, "id|text or id|text|normalized text")
_FILELIST = _Layout("path", "speaker", is_speaker_then_text, "path|text or path|speaker|text")


def ljspeech(
    path: StrPath, *, root: StrPath | None = None, columns: Sequence[str] | None = None, skip_bad: bool = False
) -> Dataset:
    """A corpus in LJSpeech's layout: `metadata.csv` with `id|text` or `id|text|normalized text`, and `wavs/<id>.wav`.

    The keys are the ids, and `text` is the last column. Unless a column names them, the speaker is "ljspeech".

    Args:
        path: The corpus's folder, or its metadata file.
        root: The folder that holds `wavs` or `wav`, or the clips themselves. By default the metadata file's.
        columns: What each cell is, where the layout differs, as in `["id", "text", "speaker"]`.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> corpus = tdx.corpora.ljspeech("corpus")
    >>> sorted(corpus[0])
    ['duration', 'path', 'speaker', 'text']
    """
    path = expanded(path)
    file = path / "metadata.csv" if path.is_dir() else path
    sought = "lines of id|text in the metadata file"
    reading = Reading("corpora.ljspeech", sought, path=path, root=root, columns=_listed(columns), skip_bad=skip_bad)
    table = _read(reading, file, _LJSPEECH, columns)
    if len(table):
        ids = table["path"]
        has_suffix = pc.ends_with(ids, ".wav", ignore_case=True)
        table = put(table, "path", pc.if_else(has_suffix, ids, pc.binary_join_element_wise(ids, ".wav", "")))
        table = put(table, KEY, ids)
        if not has(table, "speaker"):
            table = put(table, "speaker", pa.repeat("ljspeech", len(table)))
    return assemble(reading, table, clips_folder(file, root, "wavs", "wav"))


def filelist(
    path: StrPath, columns: Sequence[str] | None = None, *, root: StrPath | None = None, skip_bad: bool = False
) -> Dataset:
    """A list of `path|text` or `path|speaker|text`, as Tacotron 2 and VITS use. The keys are the paths as written.

    Other cells or another order need a header or `columns`. So do three cells that could be in either order.

    Args:
        path: The list.
        columns: What each cell is, as in `["path", "speaker", "language", "text"]`.
        root: Where relative paths start. By default the list's folder.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> from pathlib import Path
    >>> _ = Path("train.txt").write_text("speech.wav|p225|Hello.")
    >>> tdx.corpora.filelist("train.txt")["speech.wav"]["speaker"]
    'p225'
    """
    file = expanded(path)
    sought = f"lines of {_FILELIST.description}"
    reading = Reading("corpora.filelist", sought, path=file, root=root, columns=_listed(columns), skip_bad=skip_bad)
    table = _read(reading, file, _FILELIST, columns)
    return assemble(reading, keyed_by_path(table) if len(table) else table, expanded(root or file.parent))


def _listed(columns: Sequence[str] | None) -> list[str] | None:
    if columns is not None and not isinstance(columns, list | tuple):
        raise TypeError("columns must be a list with a name for each cell, such as ['path', 'text', 'speaker']")
    return list(columns) if columns else None


def _read(reading: Reading, file: Path, layout: _Layout, columns: Sequence[str] | None) -> pa.Table:
    top = list(islice(cells(file, "|"), _ROWS_JUDGED))
    if not top:
        return pa.table({})
    line, header = top[0][0], [plain_name(cell) for cell in _trimmed(top[0][1])]
    has_header = _is_header(header, layout)
    if columns:
        names, origin = list(columns), "as columns has"
    else:
        names, origin = header if has_header else _usual_names(file, top, layout), f"as in line {line}"
    if len(set(names)) < len(names):
        raise fault(file, line, f"two cells have the same name in {names}")

    table = table_of_rows(_rows(reading, file, names, origin, line if has_header else 0), names)
    if not len(table):
        return table
    chosen = {"path": layout.first} if layout.first in names else {}
    if "normalized_text" in names and "text" in names:
        chosen["text"] = "normalized_text"
    table = checked(reading, with_usual_names(reading, table, chosen))
    return table if columns or has_header else without(table, "original_text")


def _is_header(names: list[str], layout: _Layout) -> bool:
    """One such name could be a transcript, but a row can't have both."""
    has_audio = any(name in (layout.first, *USUAL_NAMES["path"]) for name in names)
    return has_audio and any(name in (*USUAL_NAMES["text"], *USUAL_NAMES["speaker"]) for name in names)


def _usual_names(file: Path, top: list[tuple[int, list[str]]], layout: _Layout) -> list[str]:
    line, first = top[0]
    if layout is _FILELIST and len(first) == 3 and not first[2]:
        raise fault(file, line, "either the text is missing after the speaker, or the last | must go")
    width = len(_trimmed(first))
    if width == 2:
        return [layout.first, "text"]
    if width == 3 and layout.fits([row[:3] for _, row in top if len(_trimmed(row)) == 3]):
        return [layout.first, layout.middle, "text"]

    if width == 3:
        orders = [[layout.first, "text", "speaker"], [layout.first, "speaker", "text"]]
        if layout is _LJSPEECH:
            orders.append(["id", "text", "normalized_text"])
        problem = "cannot tell which cell is the transcript in"
    else:
        orders = [[layout.first, "speaker", "language", "text"]]
        problem = f"expected {layout.description}, not"
    examples = " or ".join(f"columns={order}" for order in orders)
    raise fault(
        file,
        line,
        f"{problem} {'|'.join(first)!r:.200}; name the cells, as in {examples} "
        f"(--columns {','.join(orders[0])} on the command line)",
    )


def _rows(reading: Reading, file: Path, names: list[str], origin: str, header_line: int) -> Iterator[list[Any]]:
    """Rows of one width. A mix is refused, since a bar in a transcript would look just like it."""
    for line, row in cells(file, "|"):
        if line == header_line:
            continue
        with reading:
            filled = len(_trimmed(row))
            if filled > len(names) or len(row) < len(names):
                raise fault(file, line, f"expected {len(names)} cells between bars, {origin}, not {filled}")
            if filled < len(names) and names[-1] == "text":
                raise fault(file, line, "the text is missing")
            yield [file, line, *row[: len(names)]]


def _trimmed(row: list[str]) -> list[str]:
    """Without the empty cells that a spreadsheet leaves at the end."""
    return row if row[-1] else row[: max(number for number, cell in enumerate(row, 1) if cell)]
