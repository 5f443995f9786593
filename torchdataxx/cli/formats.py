"""Which reader a path on the command line is for."""

import errno
import os
import warnings
from enum import Enum
from inspect import signature
from pathlib import Path

from torchdataxx import corpora, shards
from torchdataxx._C import Dataset
from torchdataxx.corpora._audio_files import EXTENSIONS
from torchdataxx.corpora._trees import walk
from torchdataxx.shards import _index
from torchdataxx.shards._sets import SUFFIXES


class Format(str, Enum):
    ljspeech = "ljspeech"
    librispeech = "librispeech"
    libritts = "libritts"
    common_voice = "common_voice"
    kaldi = "kaldi"
    filelist = "filelist"
    jsonl = "jsonl"
    folder = "folder"
    webdataset = "webdataset"
    shards = "shards"


# How the name of a manifest ends.
_FILES = {
    Format.ljspeech: ("metadata.csv",),
    Format.kaldi: (".scp",),
    Format.common_voice: (".tsv",),
    Format.jsonl: (".jsonl", ".json"),
    Format.filelist: (".txt", ".csv", ".list", ".cleaned"),
    Format.webdataset: (".tar",),
    Format.shards: SUFFIXES,
}
# The names of files at the top of a corpus.
_TOPS = {
    Format.shards: (_index.NAME,),
    Format.ljspeech: ("metadata.csv",),
    Format.kaldi: ("wav.scp",),
    Format.common_voice: ("train.tsv", "validated.tsv"),
}
# How the names of files anywhere in a corpus end. Where there is audio, archives and tensors are only beside it.
_TREES = {
    Format.librispeech: (".trans.txt",),
    Format.libritts: (".normalized.txt", ".trans.tsv"),
    Format.folder: tuple(EXTENSIONS),
    Format.webdataset: (".tar",),
    Format.shards: SUFFIXES,
}
_MANIFESTS = (".csv", ".tsv", ".txt", ".scp", ".json", ".jsonl")


def guess_format(path: Path) -> Format:
    if not path.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
    if path.is_dir():
        found = [layout for layout, names in _TOPS.items() if any((path / name).exists() for name in names)]
        found = found or _formats_in_tree(path)
    else:
        found = [layout for layout, endings in _FILES.items() if path.name.lower().endswith(endings)]
    if not found:
        raise ValueError(f"cannot tell what kind of corpus '{path}' is; name it with --format")
    return found[0]


def _formats_in_tree(root: Path) -> list[Format]:
    found = set()
    manifests: list[str] = []
    for prefix, names in walk(root):
        found |= {layout for layout, endings in _TREES.items() if any(n.lower().endswith(endings) for n in names)}
        if found & {Format.librispeech, Format.libritts}:
            break
        manifests += (prefix + name for name in names if name.lower().endswith(_MANIFESTS))
    layouts = [layout for layout in _TREES if layout in found]
    # Packing such a folder as bare audio would lose its transcripts without a word.
    if manifests and layouts[:1] in ([], [Format.folder]):
        raise ValueError(f"'{root}' holds '{manifests[0]}': name the manifest, or add --format folder for bare audio")
    return layouts


def read_corpus(path: Path, layout: Format, root: Path | None) -> Dataset:
    if layout is Format.shards:
        reader = shards.load_shards if path.is_dir() else shards.load_shard
    else:
        reader = getattr(corpora, layout.value)
    if root and "root" not in signature(reader).parameters:
        raise ValueError(f"--root has no meaning for the format {layout.value}")
    with warnings.catch_warnings():
        # The commands list bad files themselves.
        warnings.simplefilter("ignore", UserWarning)
        return reader(path, **({"root": root} if root else {}))
