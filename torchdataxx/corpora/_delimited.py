"""Corpora with one manifest whose cells are separated by bars or tabs."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._audio_files import absolute, corpus
from torchdataxx.corpora._manifest import StrPath, cells, fault, seconds

_SENTENCE = re.compile(r"\s.*\s|[.,!?。，！？]$")


def ljspeech(path: StrPath, *, root: StrPath | None = None) -> Dataset:
    """A corpus in LJSpeech's layout: `metadata.csv` with `id|text` or `id|text|normalized text`, and `wavs/<id>.wav`.

    The keys are the ids, and `text` is the last column. Every clip has the speaker "ljspeech".

    Args:
        path: The corpus's folder, or its metadata file.
        root: The folder that holds `wavs`, or the clips themselves. By default the metadata file's.

    >>> corpus = tdx.corpora.ljspeech("corpus")
    >>> sorted(corpus[0])
    ['duration', 'path', 'speaker', 'speaker_id', 'text']
    """
    path = expanded(path)
    file = path / "metadata.csv" if path.is_dir() else path
    rows = (
        (file, line, row[0], row[0] if row[0].lower().endswith(".wav") else row[0] + ".wav", row[-1], "ljspeech")
        for line, row in _barred_rows(file, "id|text or id|text|normalized text")
    )
    arguments = {"path": absolute(path), "root": absolute(root)}
    return corpus("ljspeech", arguments, rows, ("path", "text", "speaker"), _clips(file, root, "wavs"), ".wav")


def filelist(path: StrPath, *, root: StrPath | None = None) -> Dataset:
    """A list of `path|text` or `path|speaker|text`, as Tacotron 2 and VITS use. The keys are the paths as written.

    Args:
        path: The list.
        root: Where relative paths start. By default the list's folder.

    >>> from pathlib import Path
    >>> _ = Path("train.txt").write_text("speech.wav|p225|Hello.")
    >>> tdx.corpora.filelist("train.txt")["speech.wav"]["speaker"]
    'p225'
    """
    path = expanded(path)
    _require_text_last(path)
    rows = (
        (path, line, row[0], row[0], row[-1], row[1] or None if len(row) == 3 else None)
        for line, row in _barred_rows(path, "path|text or path|speaker|text", has_speakers=True)
    )
    arguments = {"path": absolute(path), "root": absolute(root)}
    return corpus("filelist", arguments, rows, ("path", "text", "speaker"), expanded(root or path.parent))


def common_voice(path: StrPath, *, root: StrPath | None = None) -> Dataset:
    """A table of Mozilla's Common Voice, whose columns are found by name. The keys are the clips' file names.

    Durations come from `clip_durations.tsv` where the release has one.

    Args:
        path: A table such as `dev.tsv`, or a language's folder. A folder stands for its `train.tsv`, or for
            `validated.tsv` if it has no splits.
        root: The folder that holds `clips`, or the clips themselves. By default the table's.

    >>> from pathlib import Path
    >>> _ = Path("dev.tsv").write_text("client_id\\tpath\\tsentence\\n5f1c\\tspeech.wav\\tHello.")
    >>> tdx.corpora.common_voice("dev.tsv", root=".")["speech.wav"]["text"]
    'Hello.'
    """
    file = expanded(path)
    if file.is_dir():
        file /= "train.tsv" if (file / "train.tsv").exists() else "validated.tsv"
    durations = _clip_durations(file.with_name("clip_durations.tsv"))
    rows = (
        (file, line, clip, clip, sentence, speaker or None, durations.get(clip))
        for line, (clip, sentence, speaker) in _named_cells(file, ("path", "sentence"), ("client_id",))
    )
    arguments = {"path": absolute(path), "root": absolute(root)}
    return corpus("common_voice", arguments, rows, ("path", "text", "speaker", "duration"), _clips(file, root, "clips"))


def _clips(manifest: Path, root: StrPath | None, name: str) -> Path:
    if root is None:
        return manifest.parent / name
    root = expanded(root)
    return root / name if (root / name).is_dir() else root


def _clip_durations(file: Path) -> dict[str, float]:
    if not file.exists():
        return {}
    rows = _named_cells(file, ("clip", "duration[ms]"))
    return {clip: seconds(file, line, "the duration", time) / 1000 for line, (clip, time) in rows}


def _barred_rows(file: StrPath, layout: str, has_speakers: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Rows of two cells, or rows of three. A mix is refused, since a bar in a transcript would look just like it."""
    first_line = width = 0
    for line, row in cells(file, "|"):
        if has_speakers and len(row) == 3 and not row[2]:
            raise fault(file, line, "either the text is missing after the speaker, or the last | must go")
        while not row[-1]:
            row.pop()
        if len(row) != width:
            if width:
                raise fault(file, line, f"expected {width} cells between bars, as in line {first_line}, not {len(row)}")
            if len(row) not in (2, 3):
                raise fault(file, line, f"expected {layout}, not {'|'.join(row)!r:.200}")
            first_line, width = line, len(row)
        yield line, row


def _require_text_last(file: StrPath) -> None:
    """Some projects write path|text|speaker, which would make a speaker of every sentence."""
    rows = [(line, row) for line, row in islice(cells(file, "|"), 100) if len(row) >= 3]
    sentences = [{row[column] for _, row in rows if _SENTENCE.search(row[column])} for column in (1, 2)]
    if len(sentences[0]) > len(rows) / 2 and len(sentences[1]) < len(sentences[0]) / 2:
        raise fault(file, rows[0][0], "the second cells look like transcripts; the order must be path|speaker|text")


def _named_cells(file: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[tuple[int, list[str]]]:
    """The named columns of a table with a header. An optional column that it lacks is empty."""
    rows = cells(file, "\t")
    line, header = next(rows, (0, []))
    header = [name.lower().replace(" ", "_") for name in header]
    for name in (*required, *optional):
        if header.count(name) > 1 or (name in required and name not in header):
            raise fault(file, line, f"expected a header with one column {name!r}, and tabs between the columns")
    wanted = [header.index(name) if name in header else -1 for name in (*required, *optional)]
    for line, row in rows:
        if len(row) != len(header):
            raise fault(file, line, f"this row has {len(row)} cells, and the header has {len(header)}")
        row.append("")
        yield line, [row[column] for column in wanted]
