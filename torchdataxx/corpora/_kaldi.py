"""Kaldi's data folders: tables of an id and a value, joined by the id."""

from collections.abc import Iterator
from pathlib import Path

from torchdataxx._C import Dataset
from torchdataxx.corpora._assembly import Row
from torchdataxx.corpora._audio_files import absolute, corpus
from torchdataxx.corpora._manifest import StrPath, fault, lines, seconds

# The line and the value of each id.
_Table = dict[str, tuple[int, str]]


def kaldi(path: StrPath, *, root: StrPath | None = None) -> Dataset:
    """A Kaldi data folder: `wav.scp`, and any of `segments`, `text`, `utt2spk` and `utt2dur`.

    The keys are the utterances' ids. A command in `wav.scp` is an error, and is never run.

    Args:
        path: The folder, or its `wav.scp`.
        root: Where relative paths start. By default the folder.

    >>> _ = open("wav.scp", "w").write("talk speech.wav")
    >>> _ = open("segments", "w").write("talk-1 talk 0.25 0.5")
    >>> item = tdx.corpora.kaldi(".")["talk-1"]
    >>> item["offset"], item["duration"]
    (0.25, 0.25)
    """
    scp = Path(path, "wav.scp") if Path(path).is_dir() else Path(path)
    arguments = {"path": absolute(path), "root": absolute(root)}
    fields = ("path", "text", "speaker", "duration", "offset")
    return corpus("kaldi", arguments, _rows(scp), fields, Path(root or scp.parent))


def _rows(scp: Path) -> Iterator[Row]:
    recordings = _table(scp)
    for line, source in recordings.values():
        if source.endswith("|"):
            raise fault(scp, line, "this entry is a command, and commands are never run; list an audio file instead")
    segments = scp.with_name("segments")
    utterances, listing = (_table(segments), segments) if segments.exists() else (recordings, scp)
    utt2dur = scp.with_name("utt2dur")
    texts, speakers = (_joined(scp.with_name(name), utterances, listing) for name in ("text", "utt2spk"))
    durations = None if listing is segments else _joined(utt2dur, utterances, listing)

    for key, (line, value) in utterances.items():
        recording, offset, duration = key, None, None
        if listing is segments:
            recording, offset, duration = _segment(segments, line, value)
            if recording not in recordings:
                raise fault(segments, line, f"the recording {recording!r} is not in {scp.name}")
        elif durations:
            duration = seconds(utt2dur, durations[key][0], "the duration", durations[key][1])
        yield (
            scp,
            recordings[recording][0],
            key,
            recordings[recording][1],
            texts[key][1] if texts else None,
            speakers[key][1] if speakers else None,
            duration,
            offset,
        )


def _table(file: Path) -> _Table:
    table: _Table = {}
    for line, text in lines(file):
        key, *value = text.split(None, 1)
        if key in table:
            raise fault(file, line, f"duplicate id {key!r}, first seen in line {table[key][0]}")
        # Only a transcript may be empty.
        if not value and file.name != "text":
            raise fault(file, line, f"expected an id, a space and a value, not {text.strip()!r:.200}")
        table[key] = line, value[0].rstrip() if value else ""
    return table


def _joined(file: Path, utterances: _Table, listing: Path) -> _Table | None:
    """A table that must hold exactly the utterances, if it exists."""
    if not file.exists():
        return None
    table = _table(file)
    if table.keys() != utterances.keys():
        for here, ids, there, others in (file, table, listing, utterances), (listing, utterances, file, table):
            for key, (line, _) in ids.items():
                if key not in others:
                    raise fault(here, line, f"the utterance {key!r} is not in {there.name}")
    return table


def _segment(file: Path, line: int, value: str) -> tuple[str, float, float | None]:
    """The recording, the offset and the duration. An end of -1 is the recording's end."""
    if len(parts := value.split()) != 3:
        raise fault(file, line, "expected an utterance, a recording, a start and an end")
    recording, start = parts[0], seconds(file, line, "the start", parts[1])
    if parts[2].rstrip("0") in ("-1.", "-1") and float(parts[2]) == -1:
        return recording, start, None
    if (end := seconds(file, line, "the end", parts[2])) <= start:
        raise fault(file, line, "the segment must end after it starts")
    return recording, start, round(end - start, 9)
