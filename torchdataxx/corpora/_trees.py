"""Corpora that are trees of folders, with no single manifest."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._columns import KEY, Row, put, table_of_rows, without
from torchdataxx.corpora._csv import MOST_TITLE_LINES, read_csv
from torchdataxx.corpora._fields import keyed_by_path, reject_values
from torchdataxx.corpora._json_lines import read_json_lines
from torchdataxx.corpora._manifest import StrPath, cells, fault, lines, whole_text
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._tables import clips_of
from torchdataxx.corpora._walk import walk

_FIELDS = (KEY, "path", "text", "speaker")


def folder(path: StrPath, *, speakers: bool = False, skip_bad: bool = False) -> Dataset:
    """Every audio file in a folder and below it. The keys are the paths from that folder.

    A clip's `text` is in the `.txt` or `.lab` file of the same name, if there is one. If the folder has a
    `metadata.csv` or `metadata.jsonl` with the column `file_name`, the clips and their fields are that table's.

    Args:
        path: The folder.
        speakers: Takes the first folder of each key for its `speaker`.
        skip_bad: Leaves out malformed rows and missing files, and warns how many.

    >>> len(tdx.corpora.folder("corpus")) == len(tdx.corpora.ljspeech("corpus"))
    True
    """
    root = expanded(path)
    sought = "audio files, such as *.wav, *.flac and *.mp3, at any depth"
    reading = Reading("corpora.folder", sought, path=root, speakers=speakers, skip_bad=skip_bad)
    if metadata := metadata_file(root):
        table = _described_clips(reading, metadata)
    else:
        table = table_of_rows(_folder_rows(reading, root), ("path", "text"))
        table = keyed_by_path(table) if len(table) else table
    if speakers and len(table):
        table = _with_folders_as_speakers(reading, table)
    return assemble(reading, table, root)


def librispeech(path: StrPath, *, skip_bad: bool = False) -> Dataset:
    """LibriSpeech, or any folder of it such as `train-clean-100`. The keys are the utterances' ids.

    >>> from pathlib import Path
    >>> import shutil
    >>> Path("dev/19/198").mkdir(parents=True)
    >>> _ = shutil.copy("speech.wav", "dev/19/198/19-198-0001.flac")
    >>> _ = Path("dev/19/198/19-198.trans.txt").write_text("19-198-0001 HELLO")
    >>> tdx.corpora.librispeech("dev")["19-198-0001"]["speaker"]
    '19'
    """
    root = expanded(path)
    sought = "lines in *.trans.txt files, at any depth"
    reading = Reading("corpora.librispeech", sought, path=root, skip_bad=skip_bad)
    return assemble(reading, table_of_rows(_librispeech_rows(reading, root), _FIELDS), root)


def libritts(path: StrPath, *, skip_bad: bool = False) -> Dataset:
    """LibriTTS or LibriTTS-R, or any folder of it. The keys are the utterances' ids, and `text` is normalized.

    >>> from pathlib import Path
    >>> import shutil
    >>> Path("dev/19/198").mkdir(parents=True)
    >>> _ = shutil.copy("speech.wav", "dev/19/198/19_198_000000_000001.wav")
    >>> _ = Path("dev/19/198/19_198_000000_000001.normalized.txt").write_text("Hello.")
    >>> tdx.corpora.libritts("dev")["19_198_000000_000001"]["text"]
    'Hello.'
    """
    root = expanded(path)
    sought = "*.normalized.txt and *.trans.tsv files, at any depth"
    reading = Reading("corpora.libritts", sought, path=root, skip_bad=skip_bad)
    return assemble(reading, table_of_rows(_libritts_rows(reading, root), _FIELDS), root)


def transcripts_among(names: list[str]) -> dict[str, str]:
    """For each audio file of a folder that has one, the name of its transcript."""
    by_stem = {
        name[: -len(suffix)]: name for suffix in (".lab", ".txt") for name in names if name.lower().endswith(suffix)
    }
    return {name: by_stem[stem] for name in filter(_is_audio, names) if (stem := name.rpartition(".")[0]) in by_stem}


def _is_audio(name: str) -> bool:
    return name[name.rfind(".") :].lower() in EXTENSIONS


def _folder_rows(reading: Reading, root: Path) -> Iterator[Row]:
    for prefix, names in walk(root):
        transcripts = transcripts_among(names)
        for name in filter(_is_audio, names):
            with reading:
                text = whole_text(root / prefix / transcripts[name]) if name in transcripts else None
                yield root, 0, prefix + name, text


def metadata_file(root: Path) -> Path | None:
    """The table of a folder in Hugging Face's layout. LJSpeech's `metadata.csv` is none."""
    for file in filter(Path.exists, (root / "metadata.csv", root / "metadata.jsonl")):
        if any("file_name" in text for _, text in islice(lines(file), MOST_TITLE_LINES)):
            return file
    return None


def _described_clips(reading: Reading, file: Path) -> pa.Table:
    chosen = {"path": "file_name"}
    rows = read_csv(reading, file, chosen) if file.suffix == ".csv" else read_json_lines(reading, file)
    return clips_of(reading, {file: rows}, chosen)


def _with_folders_as_speakers(reading: Reading, table: pa.Table) -> pa.Table:
    is_loose = pc.invert(pc.match_substring(table["path"], "/"))
    table = reject_values(reading, table, "path", is_loose, "inside a speaker's folder")
    speakers = pc.list_element(pc.split_pattern(table["path"], "/", max_splits=1), 0)
    return put(without(table, "speaker_id"), "speaker", speakers)


def _librispeech_rows(reading: Reading, root: Path) -> Iterator[Row]:
    for prefix, names in walk(root):
        for file in (root / prefix / name for name in names if name.endswith(".trans.txt")):
            for line, text in lines(file):
                with reading:
                    if len(parts := text.split(None, 1)) != 2:
                        raise fault(file, line, f"expected an id, a space and a transcript, not {text.strip()!r:.200}")
                    key = parts[0]
                    yield file, line, key, f"{prefix}{key}.flac", parts[1].rstrip(), key.partition("-")[0]


def _libritts_rows(reading: Reading, root: Path) -> Iterator[Row]:
    for prefix, names in walk(root):
        for file, line, key, text in _libritts_transcripts(reading, root / prefix, names):
            yield file, line, key, f"{prefix}{key}.wav", text, key.partition("_")[0]


def _libritts_transcripts(reading: Reading, chapter: Path, names: list[str]) -> Iterator[tuple[Path, int, str, str]]:
    """From the file beside each clip, or from the chapter's table where those files were removed."""
    keys = [name.removesuffix(".normalized.txt") for name in names if name.endswith(".normalized.txt")]
    tables = [chapter / name for name in names if name.endswith(".trans.tsv")]
    if tables and not keys:
        for file in tables:
            for line, row in cells(file, "\t"):
                with reading:
                    if len(row) != 3:
                        raise fault(file, line, "expected an id, a text and a normalized text, with tabs between them")
                    yield file, line, row[0], row[2]
        return
    for key in sorted({name[:-4] for name in names if name.lower().endswith(".wav")}.union(keys)):
        file = chapter / f"{key}.normalized.txt"
        with reading:
            yield file, 1, key, whole_text(file)
