"""NeMo's manifests: one JSON object a line."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import Row
from torchdataxx.corpora._audio_files import absolute, corpus
from torchdataxx.corpora._manifest import StrPath, fault, is_text, lines, seconds

_FIELDS = ("path", "text", "speaker", "duration", "offset")

_decode = json.JSONDecoder().raw_decode


def jsonl(path: StrPath, *, root: StrPath | None = None, fields: Sequence[str] = ()) -> Dataset:
    """A NeMo manifest: objects with `audio_filepath`, and optionally `text`, `speaker`, `duration` and `offset`.

    The keys are the paths as written, followed by `@<offset>+<duration>` where the line has an offset. A line's
    `normalized_text` takes the place of its `text`.

    Args:
        path: The manifest.
        root: Where relative paths start. By default the manifest's folder.
        fields: Further fields to keep, each a string, a number or a boolean. One that no line has is an error.

    >>> from pathlib import Path
    >>> _ = Path("train.jsonl").write_text('{"audio_filepath": "speech.wav", "text": "Hello.", "lang": "en"}')
    >>> tdx.corpora.jsonl("train.jsonl", fields=["lang"])["speech.wav"]["lang"]
    'en'
    """
    if isinstance(fields, str):
        raise TypeError(f"fields must be a list of names, such as [{fields!r}]")
    path = expanded(path)
    extra = [name for name in dict.fromkeys(fields) if name not in (*_FIELDS, "speaker_id")]
    arguments = {"path": absolute(path), "root": absolute(root), "fields": extra}
    return corpus("jsonl", arguments, _rows(path, extra), (*_FIELDS, *extra), expanded(root or path.parent))


def parse_object(file: StrPath, line: int, text: str) -> dict[str, Any]:
    text = text.strip()
    try:
        entry, end = _decode(text)
    except (ValueError, RecursionError) as error:
        cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
        raise fault(file, line, f"expected one JSON object a line: {cause}") from None
    if type(entry) is not dict or end < len(text):
        raise fault(file, line, "expected one JSON object a line, and nothing else")
    if "\\u" in text and not all(is_text(value) for value in entry.values() if type(value) is str):
        raise fault(file, line, "a string holds the escape of a NUL, or of half a character")
    return entry


def text_and_speaker(file: StrPath, line: int, entry: dict[str, Any]) -> tuple[str | None, str | None]:
    text, speaker = entry.get("normalized_text") or entry.get("text"), entry.get("speaker", entry.get("speaker_id"))
    if text is not None and type(text) is not str:
        raise fault(file, line, f"text must be a string, not {text!r:.60}")
    if speaker is not None and type(speaker) is not str:
        # Tools that hold a column with gaps as floats write 7 as 7.0.
        if type(speaker) is not int and not (type(speaker) is float and speaker.is_integer()):
            raise fault(file, line, f"speaker must be a string or a whole number, not {speaker!r:.60}")
        speaker = str(int(speaker))
    return text, speaker


def _rows(file: StrPath, extra: list[str]) -> Iterator[Row]:
    # Items are stacked only if they have the same fields, so if one has an offset then all get one.
    has_offsets = any(
        parse_object(file, line, text).get("offset") is not None for line, text in lines(file) if '"offset"' in text
    )
    seen: set[str] = set()
    for line, text in lines(file):
        entry = parse_object(file, line, text)
        if extra:
            seen.update(entry)
        key = path = entry.get("audio_filepath")
        if type(path) is not str:
            raise fault(file, line, f"expected a string in audio_filepath; the fields are {', '.join(entry):.200}")
        duration, offset = entry.get("duration"), entry.get("offset")
        if duration is not None:
            duration = seconds(file, line, "duration", duration) or None
        if offset is not None:
            offset = seconds(file, line, "offset", offset)
            key = f"{path}@{offset}+{duration}" if duration else f"{path}@{offset}"
        elif has_offsets:
            # With an offset, a rounded duration would cut the clip.
            duration, offset = None, 0.0
        row = (file, line, key, path, *text_and_speaker(file, line, entry), duration, offset)
        yield row + tuple(_plain_value(file, line, name, entry.get(name)) for name in extra) if extra else row
    if seen and (absent := [name for name in extra if name not in seen]):
        raise fault(file, 0, f"no line has the field {absent[0]!r}; the fields are {', '.join(sorted(seen)):.200}")


def _plain_value(file: StrPath, line: int, name: str, value: object) -> object:
    if isinstance(value, list | dict) or (type(value) is int and not -(2**63) <= value < 2**63):
        raise fault(file, line, f"{name} must be a string, a boolean or a number that fits 64 bits")
    return value
