"""Kaldi's data folders: tables of an id and a value, joined by the id."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path

import pyarrow.compute as pc

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._columns import KEY, Row, put, table_of_rows
from torchdataxx.corpora._manifest import StrPath, fault, lines, seconds
from torchdataxx.corpora._reading import Reading

_FIELDS = (KEY, "path", "text", "speaker", "duration", "offset", "read_channel")
_ALL_CHANNELS = -1
_TO_THE_END = re.compile(r"-1(\.0*)?")


def kaldi(path: StrPath, *, root: StrPath | None = None, skip_bad: bool = False) -> Dataset:
    """A Kaldi data folder: `wav.scp`, and any of `segments`, `text`, `utt2spk` and `utt2dur`.

    The keys are the utterances' ids. A command in `wav.scp` is an error, and is never run.

    Args:
        path: The folder, or its `wav.scp`.
        root: Where relative paths start. By default the folder.
        skip_bad: Leaves out utterances that are malformed, or that lack a file or a table's entry, and warns how many.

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
    table = table_of_rows(_rows(reading, scp), _FIELDS)
    if len(table) and pc.any(table["read_channel"].is_valid()).as_py():
        # Items stack only if they have the same fields, so either all name a channel or none does.
        table = put(table, "read_channel", table["read_channel"].fill_null(_ALL_CHANNELS))
    return assemble(reading, table, expanded(root or scp.parent))


class _Table:
    """For each id, its line and its value."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.entries: dict[str, tuple[int, str]] = {}
        for line, text in lines(file):
            key, *value = text.split(None, 1)
            if key in self.entries:
                raise fault(file, line, f"duplicate id {key!r}, first seen in line {self.entries[key][0]}")
            self.entries[key] = line, value[0].rstrip() if value else ""

    def entry(self, key: str, named_in: Path, named_at: int) -> tuple[int, str]:
        """The other two arguments are the file and the line that refer to it."""
        if not (entry := self.entries.get(key)):
            kind = "recording" if self.file.suffix == ".scp" else "utterance"
            raise fault(named_in, named_at, f"the {kind} {key!r} is not in {self.file.name}")
        # Only a transcript may be empty.
        if not entry[1] and self.file.name != "text":
            raise fault(self.file, entry[0], f"expected an id, a space and a value, not {key!r:.200}")
        return entry


def _optional_table(file: Path) -> _Table | None:
    return _Table(file) if file.exists() else None


def _rows(reading: Reading, scp: Path) -> Iterator[Row]:
    recordings = _Table(scp)
    segments, texts, speakers = (_optional_table(scp.with_name(name)) for name in ("segments", "text", "utt2spk"))
    durations = None if segments else _optional_table(scp.with_name("utt2dur"))
    utterances = segments or recordings
    _reject_strays(reading, utterances, [table for table in (texts, speakers, durations) if table])

    file = utterances.file
    for key, (line, value) in utterances.entries.items():
        with reading:
            recording, offset, duration, channel = _segment(file, line, value) if segments else (key, None, None, None)
            scp_line, path = recordings.entry(recording, file, line)
            if path.endswith("|"):
                advice = "list an audio file instead"
                raise fault(scp, scp_line, f"this entry is a command, and commands are never run; {advice}")
            if durations:
                duration_line, time = durations.entry(key, file, line)
                duration = seconds(durations.file, duration_line, "the duration", time)
            text = texts.entry(key, file, line)[1] if texts else None
            speaker = speakers.entry(key, file, line)[1] if speakers else None
            yield scp, scp_line, key, path, text, speaker, duration, offset, channel


def _reject_strays(reading: Reading, utterances: _Table, others: list[_Table]) -> None:
    """Each id that only the other tables list is one bad row."""
    strays = {key: table for table in others for key in filterfalse(utterances.entries.__contains__, table.entries)}
    for key, table in strays.items():
        with reading:
            raise fault(table.file, table.entries[key][0], f"the utterance {key!r} is not in {utterances.file.name}")


def _segment(file: Path, line: int, value: str) -> tuple[str, float, float | None, int | None]:
    """The recording, the offset, the duration and the channel. An end of -1 is the recording's end."""
    if len(parts := value.split()) not in (3, 4):
        raise fault(file, line, "expected an utterance, a recording, a start, an end and optionally a channel")
    recording, start, end, *channel = parts
    offset, duration = seconds(file, line, "the start", start), None
    if not _TO_THE_END.fullmatch(end):
        duration = round(seconds(file, line, "the end", end) - offset, 9)
        if duration <= 0:
            raise fault(file, line, "the segment must end after it starts")
    if channel and not channel[0].isdecimal():
        raise fault(file, line, f"the channel must be a whole number from 0, not {channel[0]!r:.60}")
    return recording, offset, duration, int(channel[0]) if channel else None
