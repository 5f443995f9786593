"""Kaldi's data folders: tables of an id and a value, joined by the id."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import filterfalse, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._columns import KEY, Row, table_of_rows
from torchdataxx.corpora._manifest import StrPath, fault, lines, seconds
from torchdataxx.corpora._reading import Reading

_ALL_CHANNELS = -1


def kaldi(path: StrPath, *, root: StrPath | None = None, skip_bad: bool = False) -> Dataset:
    """A Kaldi data folder: `wav.scp`, and any of `segments`, `text`, `utt2spk` and `utt2dur`.

    The keys are the utterances' ids. A command in `wav.scp` is an error, and is never run.

    Args:
        path: The folder, or its `wav.scp`.
        root: Where relative paths start. By default the folder.
        skip_bad: Leaves out utterances whose audio file is missing, and warns how many.

    >>> from pathlib import Path
    >>> _ = Path("wav.scp").write_text("talk speech.wav")
    >>> _ = Path("segments").write_text("talk-1 talk 0.25 0.5")
    >>> item = tdx.corpora.kaldi(".")["talk-1"]
    >>> item["offset"], item["duration"]
    (0.25, 0.25)
    """
    path = expanded(path)
    scp = path / "wav.scp" if path.is_dir() else path
    sought = "entries in wav.scp, or in segments if there is one"
    reading = Reading("corpora.kaldi", sought, path=path, root=root, skip_bad=skip_bad)
    table = table_of_rows(_rows(scp), (KEY, "path", "text", "speaker", "duration", "offset", "read_channel"))
    return assemble(reading, table, expanded(root or scp.parent))


class _Table:
    """The value of each id, and the lines that they are on, in the same order."""

    def __init__(self, file: Path) -> None:
        self.file, self.lines = file, array("q")
        self.values: dict[str, str] = {}
        for line, text in lines(file):
            parts = text.split(None, 1)
            if parts[0] in self.values:
                raise fault(file, line, f"duplicate id {parts[0]!r}, first seen in line {self.line_of(parts[0])}")
            # Only a transcript may be empty.
            if len(parts) == 1 and file.name != "text":
                raise fault(file, line, f"expected an id, a space and a value, not {text.strip()!r:.200}")
            self.values[parts[0]] = parts[1].rstrip() if len(parts) == 2 else ""
            self.lines.append(line)

    def line_of(self, key: str) -> int:
        return self.lines[list(self.values).index(key)]

    def entries(self) -> Iterator[tuple[int, str]]:
        return zip(self.lines, self.values.values(), strict=True)


def _rows(scp: Path) -> Iterator[Row]:
    utterances = recordings = _Table(scp)
    for line, source in recordings.entries():
        if source.endswith("|"):
            raise fault(scp, line, "this entry is a command, and commands are never run; list an audio file instead")
    if scp.with_name("segments").exists():
        utterances = _Table(scp.with_name("segments"))
        scp_lines, paths, durations, offsets, channels = _segments(utterances, recordings)
    else:
        scp_lines, paths = recordings.lines, recordings.values.values()
        offsets = channels = repeat(None)
        durations = _joined(utterances, "utt2dur", lambda file, line, text: seconds(file, line, "the duration", text))
    texts, speakers = _joined(utterances, "text"), _joined(utterances, "utt2spk")
    return zip(repeat(scp), scp_lines, utterances.values, paths, texts, speakers, durations, offsets, channels)


def _joined(utterances: _Table, name: str, parse: Callable[[Path, int, str], Any] | None = None) -> Iterable[Any]:
    """Each utterance's value in another table, which must list exactly the utterances if it exists."""
    if not (file := utterances.file.with_name(name)).exists():
        return repeat(None)
    table = _Table(file)
    values = table.values
    if parse:
        values = dict(zip(values, map(parse, repeat(file), table.lines, values.values()), strict=True))
    # Kaldi's own tools keep all tables in one order.
    if list(values) == list(utterances.values):
        return list(values.values())
    for here, there in (table, utterances), (utterances, table):
        for key in filterfalse(there.values.__contains__, here.values):
            raise fault(here.file, here.line_of(key), f"the utterance {key!r} is not in {there.file.name}")
    return [values[key] for key in utterances.values]


def _segments(segments: _Table, recordings: _Table) -> Sequence[Iterable[Any]]:
    """Columns of the recording's line, its path, the duration, the offset and the channel."""
    sources = dict(zip(recordings.values, recordings.entries(), strict=True))
    rows = []
    for line, value in segments.entries():
        recording, offset, duration = _segment(segments.file, line, value)
        channel = _channel(segments.file, line, value)
        if recording not in sources:
            raise fault(segments.file, line, f"the recording {recording!r} is not in {recordings.file.name}")
        rows.append((*sources[recording], duration, offset, channel))
    # Items stack only if they have the same fields, so either all name a channel or none does.
    has_channels = any(row[4] != _ALL_CHANNELS for row in rows)
    return [
        *(map(itemgetter(column), rows) for column in range(4)),
        map(itemgetter(4), rows) if has_channels else repeat(None),
    ]


def _channel(file: Path, line: int, value: str) -> int:
    if len(parts := value.split()) < 4:
        return _ALL_CHANNELS
    if not parts[3].isdecimal():
        raise fault(file, line, f"the channel must be a whole number from 0, not {parts[3]!r:.60}")
    return int(parts[3])


def _segment(file: Path, line: int, value: str) -> tuple[str, float, float | None]:
    """The recording, the offset and the duration. An end of -1 is the recording's end."""
    if len(parts := value.split()) not in (3, 4):
        raise fault(file, line, "expected an utterance, a recording, a start, an end and optionally a channel")
    recording, start = parts[0], seconds(file, line, "the start", parts[1])
    if parts[2] == "-1" or parts[2].rstrip("0") == "-1.":
        return recording, start, None
    if (end := seconds(file, line, "the end", parts[2])) <= start:
        raise fault(file, line, "the segment must end after it starts")
    return recording, start, round(end - start, 9)
