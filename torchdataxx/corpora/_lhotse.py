"""Lhotse's cuts, from a manifest or from Shar."""

from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset, _Array
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._columns import (
    BYTES,
    FILE,
    KEY,
    LINE,
    array_of,
    concatenate,
    has,
    put,
    table_of_objects,
    text_of,
    without,
)
from torchdataxx.corpora._json_lines import parse_object
from torchdataxx.corpora._manifest import StrPath, fault, lines
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._tar import Member, Tar
from torchdataxx.shards._load import map_part, names_in
from torchdataxx.shards._published import SHAR_CUTS, shar_files

Entry = dict[str, Any]

# The fields that tell `read_audio_transform` what to do, and the values at which it does nothing.
_NEUTRAL = {"read_speed": 1.0, "read_gain": 1.0, "read_channel": -1}
_RESERVED = frozenset({"path", "offset", "duration", "text", "speaker", "speaker_id", "read_rate", *_NEUTRAL})
_IS_RESAMPLED = "\0resampled"


class _Unreproducible(Exception):
    """Its message is the kind of cut."""


def lhotse(path: StrPath, *, root: StrPath | None = None, skip_bad: bool = False) -> Dataset:
    """Lhotse's cuts. The keys are their ids, and `read_audio_transform` gives what `cut.load_audio()` does.

    It follows a cut's start, duration and channel, and changes of speed, volume and rate. Any other kind of cut, such
    as a mix, is an error. Items have the supervisions' text, speaker and language, and the custom fields.

    Args:
        path: A manifest of cuts in JSON Lines, which may be gzipped, or a Shar folder.
        root: Where relative paths start. By default the working directory, as in Lhotse.
        skip_bad: Leaves out malformed cuts, those that can't be reproduced and missing files, and warns how many.

    >>> import json, pathlib
    >>> recording = {"sources": [{"type": "file", "channels": [0], "source": "speech.wav"}], "sampling_rate": 22050}
    >>> cut = {"type": "MonoCut", "id": "a", "start": 0.25, "duration": 0.5, "channel": 0, "recording": recording}
    >>> _ = pathlib.Path("cuts.jsonl").write_text(json.dumps(cut))
    >>> tdx.corpora.lhotse("cuts.jsonl")["a"]["offset"]
    0.25
    """
    source, folder = expanded(path), expanded(root or ".")
    sought = "cuts in a manifest, or Shar's cuts.*.jsonl.gz"
    reading = Reading("corpora.lhotse", sought, path=source, root=folder, skip_bad=skip_bad)
    if source.is_dir():
        names = names_in(str(source))
        table = concatenate(
            [shar_table(reading, str(file.absolute()), names) for file in sorted(source.glob(SHAR_CUTS))]
        )
    elif fnmatch(source.name, SHAR_CUTS) and "recording" in shar_files(source.name, names_in(str(source.parent))):
        table = shar_table(reading, str(source.absolute()), names_in(str(source.parent)))
    else:
        table = _only_needed_fields(table_of_objects(_rows(reading, source, None, _file_audio)))
    return assemble(reading, table, folder)


def shar_table(reading: Reading, cuts: str, names: list[str]) -> pa.Table:
    """Shar stores each cut's own audio, with everything applied. `cuts` is a path or URL, and `names` are beside it."""
    folder, _, name = cuts.rpartition("/")
    files = {field: f"{folder}/{file}" for field, file in shar_files(name, names).items()}
    if "recording" not in files:
        raise fault(cuts, 0, "these cuts have no audio: there is no recording.*.tar of the same number")
    tars = {field: Tar(file, memoryview(map_part(file))) for field, file in files.items() if file.endswith(".tar")}
    recordings = _stored_members(tars["recording"])

    def stored_audio(cut: Entry) -> Entry:
        if cut["id"] not in recordings:
            raise _Unreproducible(f"not in {Path(files['recording']).name}")
        return {"duration": float(cut["duration"])}

    table = table_of_objects(_rows(reading, cuts, map_part(cuts), stored_audio))
    if not len(table):
        return table
    keys = table[KEY].to_pylist()
    for field, file in files.items():
        if field not in tars:
            values = _listed_values(file, field)
            table = put(table, _custom_name(field), array_of([values.get(key) for key in keys]))
        elif members := _stored_members(tars[field]):
            contents = tars[field].files([members[key].number if key in members else None for key in keys])
            is_audio = next(iter(members.values())).extension in EXTENSIONS
            column = BYTES if field == "recording" else f"path_{field}" if is_audio else _custom_name(field)
            table = put(table, column, contents)
    return table


def _stored_members(tar: Tar) -> dict[str, Member]:
    """By the cut's id. The other members describe these, or stand for a cut that lacks the field."""
    stored = (member for member in tar.members if member.extension not in (".json", ".nodata", ".nometa"))
    return {member.name.rpartition(".")[0]: member for member in stored}


def _listed_values(file: str, field: str) -> dict[Any, Any]:
    entries = (parse_object(file, line, text) for line, text in lines(file, map_part(file)))
    return {entry.get("cut_id"): entry.get(field) for entry in entries}


def _rows(
    reading: Reading, file: StrPath, content: _Array | None, audio_of: Callable[[Entry], Entry]
) -> Iterator[Entry]:
    for line, text in lines(file, content):
        with reading:
            cut = parse_object(file, line, text)
            try:
                if "type" not in cut:
                    raise fault(file, line, "expected a cut; CutSet.from_manifests makes cuts of other manifests")
                if cut["type"] not in ("MonoCut", "MultiCut", "Cut"):
                    raise _Unreproducible(f"a {cut['type']}")
                row = {FILE: str(file), LINE: line, KEY: str(cut["id"]), **audio_of(cut), **_labels(cut)}
            except _Unreproducible as kind:
                advice = "CutSet.save_audios writes such cuts as plain files"
                raise fault(file, line, f"cannot read the cut {cut.get('id')!r}, which is {kind}; {advice}") from None
            except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
                raise fault(file, line, f"the cut {cut.get('id')!r} is malformed: {error!r}") from None
            yield row


def _file_audio(cut: Entry) -> Entry:
    if not (recording := cut.get("recording")):
        raise _Unreproducible("without a recording")
    path, channel = _source(recording, cut["channel"])
    speed = gain = 1.0
    is_resampled = False
    for transform in recording.get("transforms") or ():
        if transform["name"] == "Speed":
            speed *= transform["kwargs"]["factor"]
        elif transform["name"] == "Volume":
            gain *= transform["kwargs"]["factor"]
        elif transform["name"] == "Resample":
            is_resampled = True
        else:
            raise _Unreproducible(f"changed by {transform['name']}")
    # Going down and up again is how a band is limited, and one step of resampling would not do that.
    if sum(transform["name"] == "Resample" for transform in recording.get("transforms") or ()) > 1:
        raise _Unreproducible("resampled more than once")
    return {
        "path": path,
        "offset": cut["start"] * speed,
        "duration": cut["duration"] * 1.0,
        "read_speed": speed,
        "read_gain": gain,
        "read_channel": channel,
        "read_rate": recording["sampling_rate"] * 1.0,
        _IS_RESAMPLED: is_resampled,
    }


def _source(recording: Entry, channels: int | list[int]) -> tuple[str, int]:
    """The file with those channels, and the one to take from it, or -1 for all."""
    wanted = channels if isinstance(channels, list) else [channels]
    for source in recording["sources"]:
        is_whole = source["channels"] == wanted
        if is_whole or (len(wanted) == 1 and wanted[0] in source["channels"]):
            if source["type"] != "file":
                raise _Unreproducible(f"from a source of the type {source['type']!r}")
            return source["source"], -1 if is_whole else source["channels"].index(wanted[0])
    raise _Unreproducible(f"of the channels {wanted}, which are neither one channel nor one whole file")


def _labels(cut: Entry) -> Entry:
    """The texts of several supervisions are joined in order. Another label is kept if they agree on it."""
    supervisions = sorted(cut.get("supervisions") or (), key=lambda supervision: supervision["start"])
    described = [
        {name: supervision.get(name) for name in ("speaker", "language", "gender")} | _custom(supervision)
        for supervision in supervisions
    ]
    labels = {
        name: value
        for name, value in (described[0] if described else {}).items()
        if all(other.get(name) == value for other in described)
    }
    labels["speaker"] = text_of(labels.get("speaker"))
    if texts := [supervision["text"] for supervision in supervisions if supervision.get("text") is not None]:
        labels["text"] = " ".join(texts)
    return labels | _custom(cut)


def _custom(entry: Entry) -> Entry:
    custom = entry.get("custom") or {}
    return {_custom_name(name): value for name, value in custom.items() if not _is_manifest(value)}


def _custom_name(name: str) -> str:
    return f"custom_{name}" if name in _RESERVED else name


def _is_manifest(value: object) -> bool:
    """Whether it only says where Lhotse keeps an array or a recording."""
    return isinstance(value, dict) and not value.keys().isdisjoint(("storage_type", "temporal_dim", "sources"))


def _only_needed_fields(table: pa.Table) -> pa.Table:
    """All items have the same fields, so that they stack. A field that changes no cut is left out."""
    if not has(table, _IS_RESAMPLED):
        return table
    unused = [name for name, value in _NEUTRAL.items() if pc.all(pc.equal(table[name], value)).as_py()]
    if not pc.any(table[_IS_RESAMPLED]).as_py():
        unused.append("read_rate")
    return without(table, _IS_RESAMPLED, *unused)
