"""NeMo's manifests."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._columns import FILE, LINE, as_text, has, is_string, put, rows_where
from torchdataxx.corpora._fields import checked, keyed_by_path, reject_values, with_even_offsets
from torchdataxx.corpora._json_lines import read_json_lines
from torchdataxx.corpora._manifest import StrPath, fault, whole_text
from torchdataxx.corpora._reading import Reading

PATH_NAMES = ("audio_filepath", "audio_filename")
_FIELDS = ("path", "speaker", "speaker_id", "duration", "offset")


def jsonl(path: StrPath, *, root: StrPath | None = None, fields: Sequence[str] = (), skip_bad: bool = False) -> Dataset:
    """A NeMo manifest: objects with `audio_filepath`, and optionally `text`, `speaker`, `duration` and `offset`.

    The keys are the paths as written, followed by `@<offset>+<duration>` where the line has an offset. A line's
    `normalized_text` takes the place of its `text`, which `fields=["original_text"]` keeps too.

    Args:
        path: The manifest, which may be gzipped.
        root: Where relative paths start. By default the manifest's folder.
        fields: Further fields to keep. One that no line has is an error.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> from pathlib import Path
    >>> _ = Path("train.jsonl").write_text('{"audio_filepath": "speech.wav", "text": "Hello.", "lang": "en"}')
    >>> tdx.corpora.jsonl("train.jsonl", fields=["lang"])["speech.wav"]["lang"]
    'en'
    """
    file = expanded(path)
    sought = "lines that each hold a JSON object with audio_filepath"
    reading = Reading("corpora.jsonl", sought, path=file, root=root, fields=field_names(fields), skip_bad=skip_bad)
    folder = expanded(root or file.parent)
    return assemble(reading, nemo_table(reading, file, folder, fields), folder)


def field_names(fields: Sequence[str]) -> list[str] | None:
    if isinstance(fields, str):
        raise TypeError(f"fields must be a list of names, such as [{fields!r}]")
    return list(fields) or None


def nemo_table(reading: Reading, file: Path, folder: Path, fields: Sequence[str]) -> pa.Table:
    entries = read_json_lines(reading, file)
    if not len(entries):
        return entries
    names = ", ".join(name for name in entries.column_names if name not in (FILE, LINE))
    entries = put(entries, "path", _first_of(entries, *PATH_NAMES))
    pathless = rows_where(entries["path"].is_null())
    entries = reading.reject(entries, pathless, lambda row: f"expected audio_filepath; the fields are {names:.200}")
    if has(entries, "text_filepath"):
        entries = _with_text_files(reading, entries, folder)
    return with_even_offsets(keyed_by_path(nemo_fields(reading, entries, fields)))


def nemo_fields(reading: Reading, entries: pa.Table, fields: Sequence[str]) -> pa.Table:
    """Only the usual fields and those that were asked for, checked. Of two texts, the normalized one is `text`."""
    for name in "text", "normalized_text":
        if has(entries, name) and not is_string(entries.field(name).type):
            entries = reject_values(reading, entries, name, entries[name].is_valid(), "a string")
    if has(entries, "text") and not has(entries, "original_text"):
        entries = put(entries, "original_text", entries["text"])
    if has(entries, "normalized_text"):
        normalized, text = _first_of(entries, "normalized_text"), _first_of(entries, "text")
        entries = put(entries, "text", pc.if_else(pc.not_equal(normalized, "").fill_null(False), normalized, text))
    if has(entries, "speaker_id"):
        entries = put(entries, "speaker", _first_of(entries, "speaker", "speaker_id"))
    entries = checked(reading, entries)
    for name in fields:
        if not has(entries, name) and name not in (*_FIELDS, "text"):
            names = sorted(name for name in entries.column_names if not name.startswith("\0"))
            raise fault(reading.name, 0, f"no line has the field {name!r}; the fields are {', '.join(names):.200}")
    kept = (*_FIELDS, "text", *fields)
    return entries.select([name for name in entries.column_names if name in kept or name.startswith("\0")])


def _first_of(entries: pa.Table, *names: str) -> pa.ChunkedArray:
    """For each row, the first of those fields that it has, as text."""
    columns = [as_text(entries[name]) for name in names if has(entries, name)]
    return pc.coalesce(*columns) if columns else pa.chunked_array([pa.nulls(len(entries), pa.string())])


def _with_text_files(reading: Reading, entries: pa.Table, folder: Path) -> pa.Table:
    texts = _first_of(entries, "text").to_pylist()
    files = _first_of(entries, "text_filepath").to_pylist()
    missing = []
    for row, file in enumerate(files):
        if file and texts[row] is None:
            if (folder / file).is_file():
                texts[row] = whole_text(folder / file)
            else:
                missing.append(row)
    entries = put(entries, "text", pa.array(texts, pa.string()))
    return reading.reject(entries, missing, lambda row: f"there is no text file {str(folder / files[row])!r}")
