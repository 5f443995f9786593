"""Telling a corpus's layout from its files."""

import errno
import os
from collections.abc import Callable
from enum import Enum
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from torchdataxx import corpora, shards
from torchdataxx._C import Dataset
from torchdataxx._files import expanded
from torchdataxx.corpora import _arrow_files
from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._common_voice import SPONTANEOUS_TABLE
from torchdataxx.corpora._jsonl import PATH_NAMES
from torchdataxx.corpora._manifest import StrPath, lines, suffix_of
from torchdataxx.corpora._tables import JSON_SUFFIXES
from torchdataxx.corpora._trees import metadata_file, transcripts_among
from torchdataxx.corpora._walk import walk
from torchdataxx.shards import _index
from torchdataxx.shards._published import NEMO_MANIFEST, SHAR_CUTS
from torchdataxx.shards._sets import SUFFIXES


class Format(str, Enum):
    ljspeech = "ljspeech"
    librispeech = "librispeech"
    libritts = "libritts"
    common_voice = "common_voice"
    kaldi = "kaldi"
    filelist = "filelist"
    jsonl = "jsonl"
    table = "table"
    lhotse = "lhotse"
    folder = "folder"
    webdataset = "webdataset"
    shards = "shards"


# The suffixes that tell a file's layout on their own.
_FILES = {
    Format.kaldi: (".scp",),
    Format.filelist: (".txt", ".list", ".cleaned"),
    Format.table: _arrow_files.SUFFIXES,
    Format.webdataset: (".tar",),
    Format.shards: SUFFIXES,
}
# The names of files at the top of a corpus.
_TOPS = {
    Format.kaldi: ("wav.scp",),
    Format.common_voice: ("train.tsv", "validated.tsv", SPONTANEOUS_TABLE),
    Format.lhotse: (SHAR_CUTS,),
    Format.webdataset: (NEMO_MANIFEST,),
}
# How the names of files anywhere in a corpus end. Where there is audio, archives and tensors are only beside it.
_TREES = {
    Format.librispeech: (".trans.txt",),
    Format.libritts: (".normalized.txt", ".trans.tsv"),
    Format.folder: tuple(EXTENSIONS),
    Format.table: _arrow_files.SUFFIXES,
    Format.webdataset: (".tar",),
    Format.shards: SUFFIXES,
}
_MANIFESTS = (".csv", ".tsv", ".txt", ".scp", ".json", ".jsonl", ".jsonl.gz", *_arrow_files.SUFFIXES)


def load(path: StrPath, *, format: str | None = None, **options: Any) -> Dataset:
    """A corpus in any layout, or shards. The layout is told from the files' names and a manifest's first line.

    Args:
        path: The corpus's folder or manifest.
        format: The name of the reader, or "shards", where the layout can't be told.
        options: For that reader, such as `root`, `columns` and `skip_bad`.

    >>> tdx.corpora.load("corpus").keys == tdx.corpora.ljspeech("corpus").keys
    True
    """
    path = expanded(path)
    return reader_of(Format(format) if format else guess_format(path), path)(path, **options)


def reader_of(layout: Format, path: Path) -> Callable[..., Dataset]:
    if layout is Format.shards:
        return shards.load_shards if path.is_dir() else shards.load_shard
    reader: Callable[..., Dataset] = getattr(corpora, layout.value)
    return reader


def guess_format(path: Path) -> Format:
    if not path.exists() and not (suffix_of(path) in _arrow_files.SUFFIXES and "*" in path.name):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    layout = _format_of_folder(path) if path.is_dir() else _format_of_file(path)
    if not layout:
        raise ValueError(f"cannot tell what kind of corpus '{path}' is; name it with --format, or format= in Python")
    return layout


def _format_of_file(file: Path) -> Format | None:
    suffix = suffix_of(file)
    if suffix not in (".csv", ".tsv", *JSON_SUFFIXES):
        return next((layout for layout, suffixes in _FILES.items() if suffix in suffixes), None)
    _, first = next(lines(file), (0, ""))
    if suffix == ".tsv":
        header = set(first.split())
        is_common_voice = header >= {"path", "sentence"} or header >= {"audio_file", "transcription", "client_id"}
        return Format.common_voice if is_common_voice else Format.table
    if suffix == ".csv":
        if first and "|" not in first:
            return Format.table
        return Format.ljspeech if file.name.lower().endswith("metadata.csv") else Format.filelist
    if any(f'"{name}"' in first for name in PATH_NAMES):
        return Format.jsonl
    return Format.lhotse if '"supervisions"' in first or '"recording_id"' in first else Format.table


def _format_of_folder(folder: Path) -> Format | None:
    names = [file.name for file in folder.iterdir()]
    if _index.NAME in names:
        return Format.shards
    if metadata_file(folder):
        return Format.folder
    if "metadata.csv" in names and _format_of_file(folder / "metadata.csv") is Format.ljspeech:
        return Format.ljspeech
    for layout, patterns in _TOPS.items():
        if any(fnmatch(name, pattern) for pattern in patterns for name in names):
            return layout
    return _format_of_tree(folder)


def _format_of_tree(root: Path) -> Format | None:
    found = set()
    manifests: list[str] = []
    for prefix, names in walk(root):
        found |= {layout for layout, endings in _TREES.items() if any(n.lower().endswith(endings) for n in names)}
        if found & {Format.librispeech, Format.libritts}:
            break
        transcripts = set(transcripts_among(names).values())
        manifests += (prefix + name for name in names if name.lower().endswith(_MANIFESTS) and name not in transcripts)
    layout = next((layout for layout in _TREES if layout in found), None)
    # Packing such a folder as bare audio would lose its transcripts without a word.
    if manifests and layout in (None, Format.folder):
        raise ValueError(f"'{root}' holds '{manifests[0]}': name the manifest, or add --format folder for bare audio")
    return layout
