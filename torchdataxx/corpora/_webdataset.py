"""WebDataset's tar files, and NeMo's."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from torchdataxx._C import Dataset, _Array
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._columns import BYTES, FILE, KEY, LINE, concatenate, put, table_of_objects, without
from torchdataxx.corpora._json_lines import parse_object
from torchdataxx.corpora._jsonl import field_names, nemo_fields, nemo_table
from torchdataxx.corpora._manifest import StrPath, fault
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._tar import Member, Tar
from torchdataxx.corpora._walk import walk
from torchdataxx.shards._published import NEMO_MANIFEST, SHAR_CUTS

# Compressed ones too, so that they are refused and not overlooked.
_ARCHIVE = re.compile(r"\.(tgz|tar(\.(gz|bz2|xz|zst))?)$", re.IGNORECASE)
# NeMo lists the second segment of the member `a.wav` as `a-sub1.wav`.
_NEMO_SEGMENT = re.compile(r"-sub\d+(?=\.\w+$)")


def webdataset(path: StrPath, *, fields: Sequence[str] = (), skip_bad: bool = False) -> Dataset:
    """Uncompressed tar files in which a clip's members share a name: `a.flac`, and optionally `a.txt` and `a.json`.

    The keys are those names. `path` holds the audio file's bytes, which stay in the tar file until they are read.
    `text` comes from the `.txt` member or from the JSON object, and `speaker` from the JSON object. Several audio
    members, such as `a.clean.wav` and `a.noisy.wav`, give `path_clean` and `path_noisy`, and the first is `path` too.
    Tar files beside NeMo's `tarred_audio_manifest.json` are described by it.

    Args:
        path: A tar file, or a folder of them.
        fields: Further fields of the JSON objects to keep. One that none has is an error.
        skip_bad: Leaves out malformed samples, and warns how many.

    >>> import tarfile
    >>> with tarfile.open("clips.tar", "w") as tar:
    ...     tar.add("speech.wav")
    >>> tdx.corpora.webdataset("clips.tar")["speech"]["path"][:4]
    b'RIFF'
    """
    source = expanded(path)
    sought = "*.tar files with audio members"
    reading = Reading("corpora.webdataset", sought, path=source, fields=field_names(fields), skip_bad=skip_bad)
    folder, files = source.parent, [source]
    if source.is_dir():
        folder = source
        files = [source / prefix / name for prefix, names in walk(source) for name in names if _ARCHIVE.search(name)]
    for parent in {file.parent for file in files}:
        if any(parent.glob(SHAR_CUTS)):
            raise fault(parent, 0, "this is Lhotse's Shar format, with the transcripts in cuts; use corpora.lhotse")
        if parent != folder and (parent / NEMO_MANIFEST).exists():
            raise fault(parent, 0, "this is one of NeMo's tarred sets; read each such folder alone, and merge them")
    tars: list[Tar] = []
    for file in files:
        reading.progress.show("Opening files", len(tars), len(files))
        tars.append(Tar(str(file), memoryview(_Array.map(file))))
    if (folder / NEMO_MANIFEST).exists():
        return assemble(reading, _nemo_set(reading, folder, tars, fields, is_whole=source.is_dir()))
    return assemble(reading, samples_table(reading, tars, fields))


def samples_table(reading: Reading, tars: list[Tar], fields: Sequence[str]) -> pa.Table:
    dotted = _stems_of_several_clips(tars)
    tables = []
    audio_fields: dict[str, None] = {}
    for tar in tars:
        samples = defaultdict(list)
        for member in tar.members:
            samples[member.name.rpartition(".")[0] if member.stem in dotted else member.stem].append(member)
        entries, audio = [], []
        for key, members in samples.items():
            with reading:
                entry, files = _description(tar, key, members), _audio_members(tar, key, members)
                entries.append(entry)
                audio.append(files)
        table = table_of_objects(entries)
        for name in dict.fromkeys(name for files in audio for name in files):
            audio_fields[name] = None
            table = put(table, name, tar.files([files.get(name) for files in audio]))
        tables.append(table)
    table = concatenate(tables)
    if not len(table):
        return table
    # A sample's JSON may tell where it was cut from, and its member is that cut already.
    return nemo_fields(reading, without(table, "path", "offset", "duration"), [*fields, *audio_fields])


def _stems_of_several_clips(tars: list[Tar]) -> set[str]:
    """`talk_11.70.wav` and `talk_11.90.wav` are two clips, where `x.clean.wav` and `x.noisy.wav` are one."""
    audio: dict[str, set[str]] = defaultdict(set)
    described: dict[str, set[str]] = defaultdict(set)
    for tar in tars:
        for member in tar.members:
            if member.label:
                (audio if member.extension in EXTENSIONS else described)[member.stem].add(member.label)
    return {
        stem
        for stem, labels in audio.items()
        if len(labels) > 1 and (labels <= described[stem] or all(label[0].isdigit() for label in labels))
    }


def _audio_members(tar: Tar, key: str, members: list[Member]) -> dict[str, int]:
    audio = sorted((member.label, member.number) for member in members if member.extension in EXTENSIONS)
    if not audio or len(dict(audio)) < len(audio):
        hint = "several need names of their own, such as x.clean.wav and x.noisy.wav, in one tar file"
        raise fault(f"{tar.name}, sample {key!r}", 0, f"expected one audio member, not {len(audio)}; {hint}")
    labelled = {f"path_{label}": number for label, number in audio if label and len(audio) > 1}
    return {BYTES: audio[0][1], **labelled}


def _description(tar: Tar, key: str, members: list[Member]) -> dict[str, Any]:
    name = f"{tar.name}, sample {key!r}"

    def read(extension: str) -> str | None:
        found = [member for member in members if member.extension == extension]
        if len(found) > 1:
            raise fault(name, 0, f"expected at most one {extension} member, not {len(found)}")
        return tar.text(found[0]) if found else None

    transcript, described = read(".txt"), read(".json")
    entry = parse_object(name, 0, described) if described else {}
    if transcript is not None:
        entry |= {"text": transcript, "normalized_text": None}
    return entry | {FILE: tar.name, LINE: 0, KEY: key}


def _nemo_set(reading: Reading, folder: Path, tars: list[Tar], fields: Sequence[str], is_whole: bool) -> pa.Table:
    """One tar file has only some of the clips that the manifest lists."""
    table = nemo_table(reading, folder / NEMO_MANIFEST, folder, fields)
    if not len(table):
        return table
    places = {member.name: (tar, member.number) for tar in tars for member in tar.members}
    names = table["path"].to_pylist()
    found: dict[Tar, dict[int, int]] = defaultdict(dict)
    missing = []
    for row, name in enumerate(names):
        if place := places.get(name) or places.get(_NEMO_SEGMENT.sub("", name)):
            found[place[0]][row] = place[1]
        elif is_whole:
            missing.append(row)
    reading.reject(table, missing, lambda row: f"no tar file has the member {names[row]!r}")
    table = without(table, "path").combine_chunks()
    return concatenate(
        [put(table.take(list(rows)), BYTES, tar.files(list(rows.values()))) for tar, rows in found.items()]
    )
