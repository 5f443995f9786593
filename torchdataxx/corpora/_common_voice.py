"""Mozilla's Common Voice."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._audio_files import clips_folder
from torchdataxx.corpora._columns import KEY, put, table_of_rows
from torchdataxx.corpora._fields import plain_name
from torchdataxx.corpora._manifest import StrPath, cells, fault, seconds
from torchdataxx.corpora._reading import Reading

SPONTANEOUS_TABLE = "ss-corpus-*.tsv"


def common_voice(path: StrPath, *, root: StrPath | None = None, skip_bad: bool = False) -> Dataset:
    """A table of Mozilla's Common Voice, whose columns are found by name. The keys are the clips' file names.

    Durations come from `clip_durations.tsv` where the release has one. A table of Spontaneous Speech holds all splits,
    so its items have the field `split`.

    Args:
        path: A table such as `dev.tsv`, or a language's folder. A folder stands for its `train.tsv`, or else for its
            `validated.tsv` or `ss-corpus-*.tsv`.
        root: The folder that holds `clips` or `audios`, or the clips themselves. By default the table's.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> from pathlib import Path
    >>> _ = Path("dev.tsv").write_text("client_id\\tpath\\tsentence\\n5f1c\\tspeech.wav\\tHello.")
    >>> tdx.corpora.common_voice("dev.tsv", root=".")["speech.wav"]["text"]
    'Hello.'
    """
    file = expanded(path)
    reading = Reading("corpora.common_voice", "rows below the header", path=file, root=root, skip_bad=skip_bad)
    if file.is_dir():
        tables = [file / "train.tsv", file / "validated.tsv", *sorted(file.glob(SPONTANEOUS_TABLE))]
        file = next(filter(Path.exists, tables), tables[1])
    _, header = next(cells(file, "\t"), (0, [""]))
    rows = _spontaneous_rows(reading, file) if "audio_file" in header else _scripted_rows(reading, file)
    table = table_of_rows(rows, ("path", "text", "speaker", "duration", "split"))
    if len(table):
        table = put(table, KEY, table["path"])
    return assemble(reading, table, clips_folder(file, root, "clips", "audios"))


def _scripted_rows(reading: Reading, file: Path) -> Iterator[tuple[object, ...]]:
    durations = {}
    if (listing := file.with_name("clip_durations.tsv")).exists():
        for line, (clip, time) in _named_cells(reading, listing, ("clip", "duration[ms]")):
            durations[clip] = seconds(listing, line, "the duration", time) / 1000
    for line, (clip, sentence, speaker) in _named_cells(reading, file, ("path", "sentence"), ("client_id",)):
        yield file, line, clip, sentence, speaker or None, durations.get(clip), None


def _spontaneous_rows(reading: Reading, file: Path) -> Iterator[tuple[object, ...]]:
    rows = _named_cells(reading, file, ("audio_file", "transcription"), ("client_id", "duration_ms", "split"))
    for line, (clip, text, speaker, time, split) in rows:
        with reading:
            duration = seconds(file, line, "the duration", time) / 1000 if time else None
            yield file, line, clip, text, speaker or None, duration, split


def _named_cells(
    reading: Reading, file: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[int, list[str]]]:
    """The named columns of a table with a header. An optional column that it lacks is empty."""
    rows = cells(file, "\t")
    line, header = next(rows, (0, []))
    header = [plain_name(name) for name in header]
    for name in (*required, *optional):
        if header.count(name) > 1 or (name in required and name not in header):
            raise fault(file, line, f"expected a header with one column {name!r}, and tabs between the columns")
    wanted = [header.index(name) if name in header else -1 for name in (*required, *optional)]
    for line, row in rows:
        with reading:
            if len(row) != len(header):
                raise fault(file, line, f"this row has {len(row)} cells, and the header has {len(header)}")
            row.append("")
            yield line, [row[column] for column in wanted]
