"""Readers of speech corpora.

Each takes a path and gives a `Dataset` that `functional.read_audio_transform` reads. Its items have `path` and
`duration`, and `text`, `speaker`, `speaker_id` and `offset` where the corpus has them.
"""

from torchdataxx.corpora._barred import filelist, ljspeech
from torchdataxx.corpora._common_voice import common_voice
from torchdataxx.corpora._jsonl import jsonl
from torchdataxx.corpora._kaldi import kaldi
from torchdataxx.corpora._layouts import load
from torchdataxx.corpora._lhotse import lhotse
from torchdataxx.corpora._tables import table
from torchdataxx.corpora._trees import folder, librispeech, libritts
from torchdataxx.corpora._webdataset import webdataset

__all__ = [
    "common_voice",
    "filelist",
    "folder",
    "jsonl",
    "kaldi",
    "lhotse",
    "librispeech",
    "libritts",
    "ljspeech",
    "load",
    "table",
    "webdataset",
]
