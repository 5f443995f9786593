"""Finding the audio, the text, the speaker and the times among a table's columns, and checking them."""

import math
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx.corpora._columns import (
    BYTES,
    KEY,
    as_text,
    by_reference,
    has,
    holds_bytes,
    is_number,
    put,
    rows_where,
    without,
)
from torchdataxx.corpora._reading import Reading

# The first name that a table has wins.
USUAL_NAMES = {
    "path": (
        *("path", "audio", "audio_filepath", "audio_filename", "audio_path", "audio_file"),
        *("file_name", "filename", "file_path", "filepath", "file", "wav", "wav_path", "wav_filename"),
    ),
    "text": ("text", "sentence", "transcription", "transcript", "normalized_text", "text_normalized"),
    "speaker": ("speaker", "speaker_name", "speaker_id", "client_id", "spk_id"),
    "duration": ("duration",),
    "offset": ("offset",),
    "key": ("key",),
}

_STARTS, _ENDS = ("start", "start_time", "begin", "begin_time"), ("end", "end_time", "stop", "stop_time")

_BATCH_ROWS = 16_384
_NUMBER = r"^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SPEAKER_NUMBER = "^(0|[1-9][0-9]{0,8})$"


def plain_name(name: str) -> str:
    return name.strip().lower().replace(" ", "_")


def usual_columns(names: Iterable[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column for each field: the chosen one, or else one with a usual name."""
    free = {plain_name(name): name for name in names if name not in chosen.values()}
    found = {}
    for field, usual in USUAL_NAMES.items():
        if candidates := [free[name] for name in usual if name in free]:
            found[field] = candidates[0]
    return found | dict(chosen)


def with_usual_names(reading: Reading, table: pa.Table, chosen: Mapping[str, str]) -> pa.Table:
    """A column whose name is needed for another is kept as `original_<name>`."""
    names = [name for name in table.column_names if not name.startswith("\0")]
    listed = f"the columns are {', '.join(names):.300}"
    for name in chosen.values():
        if name not in names:
            raise ValueError(f"{reading.name}: there is no column {name!r}; {listed}")
    # Hugging Face's tables often have the path on their author's machine beside the audio itself.
    embedded = usual_columns([name for name in names if holds_bytes(table.field(name).type)], {})
    if "path" in embedded:
        chosen = {"path": embedded["path"], **chosen}
    sources = usual_columns(names, chosen)
    if "path" not in sources:
        raise ValueError(f"{reading.name}: name the column with the audio, as in columns={{'path': ...}}; {listed}")

    columns = {KEY if field == "key" else field: table[name] for field, name in sources.items()}
    for name in table.column_names:
        if name not in sources.values():
            columns[f"original_{name}" if name in sources else name] = table[name]
    return pa.table(columns)


def with_segments(reading: Reading, table: pa.Table, chosen: Mapping[str, str]) -> pa.Table:
    """Times may select a part of the audio, or only tell where it was cut from. Audio in the table is cut already."""
    if "offset" not in chosen and _has_any_bytes(table["path"]):
        return table.rename_columns({"offset": "original_offset"}) if has(table, "offset") else table
    names = {plain_name(name): name for name in table.column_names}
    start, end = (next((names[name] for name in usual if name in names), None) for usual in (_STARTS, _ENDS))
    if start and not has(table, "offset") and (end or has(table, "duration")):
        raise ValueError(
            f"{reading.name}: cannot tell whether {start!r} selects a part of each file. If it does, pass "
            f"columns={{'offset': {start!r}}} to `table`, and if the files are cut already, {{'cut_at': {start!r}}}"
        )
    if end and has(table, "offset") and not has(table, "duration"):
        table = _with_seconds(reading, _with_seconds(reading, table, "offset"), end)
        table = reject_values(reading, table, end, pc.less_equal(table[end], table["offset"]), "after the start")
        table = put(table, "duration", pc.round(pc.subtract(table[end], table["offset"]), 9))
    return table


def _has_any_bytes(audio: pa.ChunkedArray) -> bool:
    """Hugging Face's `{bytes, path}` may hold only paths."""
    columns = audio.flatten() if pa.types.is_struct(audio.type) else [audio]
    return any(holds_bytes(column.type) and column.null_count < len(column) for column in columns)


def checked(reading: Reading, table: pa.Table) -> pa.Table:
    """With audio in every row, and the types that items have in `text`, `speaker`, `duration` and `offset`."""
    if has(table, "path"):
        table = _with_audio_source(reading, table)
    for name, expected in ("text", "a string"), ("speaker", "a string or a whole number"):
        if has(table, name):
            if pa.types.is_nested(table.field(name).type) or pa.types.is_boolean(table.field(name).type):
                table = reject_values(reading, table, name, table[name].is_valid(), expected)
            table = put(table, name, as_text(table[name]))
    if has(table, "speaker"):
        table = _with_speaker_numbers(put(table, "speaker", _null_if(table["speaker"], "")))
    for name in "duration", "offset":
        if has(table, name):
            table = _with_seconds(reading, table, name)
    if has(table, "duration"):
        table = put(table, "duration", _null_if(table["duration"], 0))
    return table


def reject_values(reading: Reading, table: pa.Table, name: str, is_bad: pa.ChunkedArray, expected: str) -> pa.Table:
    return reading.reject(
        table, rows_where(is_bad), lambda row: f"{name} must be {expected}, not {table[name][row].as_py()!r:.60}"
    )


def keyed_by_path(table: pa.Table) -> pa.Table:
    """The keys are the paths, followed by `@<offset>+<duration>` for segments."""
    if not has(table, "offset") or table["offset"].null_count == len(table):
        return put(table, KEY, table["path"])
    # A batch at a time, because each step makes a copy of the text.
    return put(table, KEY, pa.chunked_array(map(_segment_keys, table.to_batches(_BATCH_ROWS)), pa.string()))


def with_even_offsets(table: pa.Table) -> pa.Table:
    """Items are stacked only if they have the same fields, so if one has an offset then all get one."""
    if not has(table, "offset") or table["offset"].null_count in (0, len(table)):
        return table
    if has(table, "duration"):
        # With an offset, a rounded duration would cut the clip.
        table = put(table, "duration", _segment_durations(table))
    return put(table, "offset", table["offset"].fill_null(0.0))


def _segment_durations(rows: pa.Table | pa.RecordBatch) -> pa.ChunkedArray | pa.Array:
    return pc.if_else(rows["offset"].is_valid(), rows["duration"], None)


def _segment_keys(rows: pa.RecordBatch) -> pa.Array:
    keys = _joined(rows["path"].cast(pa.string()), _as_python_prints(rows["offset"]), "@")
    return _joined(keys, _as_python_prints(_segment_durations(rows)), "+") if has(rows, "duration") else keys


def _joined(first: pa.Array, second: pa.Array, separator: str) -> pa.Array:
    pool = pa.system_memory_pool()  # which wastes less on many small arrays
    return pc.binary_join_element_wise(first, second, separator, null_handling="skip", memory_pool=pool)


def _as_python_prints(numbers: pa.Array) -> pa.Array:
    """Keys are in checkpoints and decide splits, so they don't follow Arrow's notation."""
    texts = numbers.cast(pa.string())
    texts = pc.if_else(pc.equal(numbers, pc.floor(numbers)), pc.binary_join_element_wise(texts, ".0", ""), texts)
    is_extreme = pc.or_(pc.and_(pc.greater(numbers, 0), pc.less(numbers, 1e-4)), pc.greater(numbers, 1e9))
    extremes = pa.array(list(map(repr, numbers.filter(is_extreme).to_pylist())), pa.string())
    return pc.replace_with_mask(texts, is_extreme, extremes) if len(extremes) else texts


def _null_if(values: pa.ChunkedArray, nothing: str | int) -> pa.ChunkedArray:
    is_nothing = pc.equal(values, nothing)
    return pc.if_else(is_nothing, None, values) if pc.any(is_nothing).as_py() else values


def _with_audio_source(reading: Reading, table: pa.Table) -> pa.Table:
    """A row's audio ends up in `path` or in BYTES."""
    paths, files = table["path"], None
    if pa.types.is_struct(paths.type):
        members = dict(zip((member.name for member in paths.type), paths.flatten(), strict=True))
        if set(members) != {"bytes", "path"}:
            raise ValueError(f"{reading.name}: the audio must be a path, bytes or {{bytes, path}}, not {paths.type}")
        paths, files = members["path"], members["bytes"]
    elif holds_bytes(paths.type):
        paths, files = pa.chunked_array([pa.nulls(len(table))]), paths

    paths = _null_if(as_text(paths), "")
    has_audio = paths.is_valid()
    if files is not None and files.null_count < len(files):
        has_audio = pc.or_(has_audio, files.is_valid())
        paths = pc.if_else(files.is_valid(), None, paths)
        table = put(table, BYTES, by_reference(files))
    table = put(table, "path", paths)
    return reading.reject(table, rows_where(pc.invert(has_audio)), lambda row: "this row names no audio file")


def _with_speaker_numbers(table: pa.Table) -> pa.Table:
    """A list that numbers its speakers means those numbers, which its sister list for validation shares."""
    names = table["speaker"]
    if has(table, "speaker_id"):
        names = pc.coalesce(_null_if(as_text(table["speaker_id"]), "").cast(names.type), names)
    if pc.all(pc.match_substring_regex(pc.unique(names), _SPEAKER_NUMBER)).as_py():
        return put(table, "speaker_id", names.cast(pa.int64()))
    if has(table, "speaker_id"):
        return put(without(table, "speaker_id"), "original_speaker_id", table["speaker_id"])
    return table


def _with_seconds(reading: Reading, table: pa.Table, name: str) -> pa.Table:
    expected = "a number that isn't negative, such as 1.5"
    if pa.types.is_duration(table.field(name).type):
        table = put(table, name, pc.divide(table[name], pa.scalar(1, pa.duration("s"))))
    if not is_number(table.field(name).type):
        table = put(table, name, _null_if(as_text(table[name]), ""))
        table = reject_values(reading, table, name, pc.invert(pc.match_substring_regex(table[name], _NUMBER)), expected)
    table = put(table, name, table[name].cast(pa.float64(), safe=False))
    is_time = pc.and_(pc.greater_equal(table[name], 0), pc.less(table[name], math.inf))
    return reject_values(reading, table, name, pc.invert(is_time), expected)
