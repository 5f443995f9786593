"""Corpora that are trees of folders, with no single manifest."""

import os
from collections.abc import Iterator
from pathlib import Path

from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora._assembly import Row
from torchdataxx.corpora._audio_files import EXTENSIONS, absolute, corpus
from torchdataxx.corpora._manifest import StrPath, cells, fault, is_text, lines

_FIELDS = ("path", "text", "speaker")


def folder(path: StrPath) -> Dataset:
    """Every audio file in a folder and below it. The keys are the paths from that folder.

    >>> len(tdx.corpora.folder("corpus")) == len(tdx.corpora.ljspeech("corpus"))
    True
    """
    rows = (
        (path, 0, prefix + name, prefix + name)
        for prefix, names in walk(expanded(path))
        for name in names
        if name[name.rfind(".") :].lower() in EXTENSIONS
    )
    return corpus("folder", {"path": absolute(path)}, rows, ("path",), expanded(path))


def librispeech(path: StrPath) -> Dataset:
    """LibriSpeech, or any folder of it such as `train-clean-100`. The keys are the utterances' ids.

    >>> from pathlib import Path
    >>> import shutil
    >>> Path("dev/19/198").mkdir(parents=True)
    >>> _ = shutil.copy("speech.wav", "dev/19/198/19-198-0001.flac")
    >>> _ = Path("dev/19/198/19-198.trans.txt").write_text("19-198-0001 HELLO")
    >>> tdx.corpora.librispeech("dev")["19-198-0001"]["speaker"]
    '19'
    """
    return corpus("librispeech", {"path": absolute(path)}, _librispeech_rows(expanded(path)), _FIELDS, expanded(path))


def libritts(path: StrPath) -> Dataset:
    """LibriTTS or LibriTTS-R, or any folder of it. The keys are the utterances' ids, and `text` is normalized.

    >>> from pathlib import Path
    >>> import shutil
    >>> Path("dev/19/198").mkdir(parents=True)
    >>> _ = shutil.copy("speech.wav", "dev/19/198/19_198_000000_000001.wav")
    >>> _ = Path("dev/19/198/19_198_000000_000001.normalized.txt").write_text("Hello.")
    >>> tdx.corpora.libritts("dev")["19_198_000000_000001"]["text"]
    'Hello.'
    """
    return corpus("libritts", {"path": absolute(path)}, _libritts_rows(expanded(path)), _FIELDS, expanded(path))


def walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder as a prefix such as "a/b/", with its files' names in order. Hidden ones are left out.

    Links are followed, and a folder that several of them lead to is visited once.
    """
    seen, pending = set(), [""]
    while pending:
        prefix = pending.pop()
        status = (root / prefix).stat()
        if (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(root / prefix) as entries:
            is_folder = {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}
        if not is_text("".join(is_folder)):
            name = next(name for name in is_folder if not is_text(name))
            raise fault(root / prefix, 0, f"the name {os.fsencode(name)!r} is not UTF-8; rename it")
        names = sorted(is_folder)
        pending += (f"{prefix}{name}/" for name in reversed(names) if is_folder[name])
        yield prefix, [name for name in names if not is_folder[name]]


def _librispeech_rows(root: Path) -> Iterator[Row]:
    for prefix, names in walk(root):
        for file in (root / prefix / name for name in names if name.endswith(".trans.txt")):
            for line, text in lines(file):
                if len(parts := text.split(None, 1)) != 2:
                    raise fault(file, line, f"expected an id, a space and a transcript, not {text.strip()!r:.200}")
                key = parts[0]
                yield file, line, key, f"{prefix}{key}.flac", parts[1].rstrip(), key.partition("-")[0]


def _libritts_rows(root: Path) -> Iterator[Row]:
    for prefix, names in walk(root):
        for file, line, key, text in _libritts_transcripts(root / prefix, names):
            yield file, line, key, f"{prefix}{key}.wav", text, key.partition("_")[0]


def _libritts_transcripts(chapter: Path, names: list[str]) -> Iterator[tuple[Path, int, str, str]]:
    """From the file beside each clip, or from the chapter's table where those files were removed."""
    keys = [name.removesuffix(".normalized.txt") for name in names if name.endswith(".normalized.txt")]
    tables = [chapter / name for name in names if name.endswith(".trans.tsv")]
    if tables and not keys:
        for file in tables:
            for line, row in cells(file, "\t"):
                if len(row) != 3:
                    raise fault(file, line, "expected an id, a text and a normalized text, with tabs between them")
                yield file, line, row[0], row[2]
        return
    for key in sorted({name[:-4] for name in names if name.lower().endswith(".wav")}.union(keys)):
        file = chapter / f"{key}.normalized.txt"
        yield file, 1, key, " ".join(text.strip() for _, text in lines(file))
