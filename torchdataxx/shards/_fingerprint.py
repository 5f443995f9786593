"""What a checkpoint knows a list of shards by: which clips are in which. Their texts and their folder may change.

A published corpus can't tell its clips without being parsed whole, so it is known by its files.
"""

import functools
import json
import os
import zlib
from pathlib import Path

from torchdataxx._table import elements
from torchdataxx.shards._format import ShardFile
from torchdataxx.shards._load import locate, open_shard
from torchdataxx.shards._published import is_part, split_options
from torchdataxx.shards._remote import is_url, sizes
from torchdataxx.shards._sets import read_index

_Clips = tuple[int, int]  # their number, and a hash
_SAMPLED_BYTES = 16 << 10


def fingerprint_shards(paths: list[str]) -> dict[str, str]:
    """Some shards can't tell without being downloaded or parsed whole, and some can't be read. `unknown` stands for
    which those are, and two fingerprints can be compared only if it is the same in both.
    """
    listed_in, sizes_in = functools.cache(_listed_clips), functools.cache(_listed_sizes)
    n_clips = known = unknown = 0
    for number, given in enumerate(paths):
        path = locate(split_options(given)[0])
        folder, _, name = path.rpartition("/")
        if not is_part(path) and (clips := listed_in(folder).get(name) or _stored_clips(path)):
            n_clips += clips[0]
            known = zlib.crc32(repr(clips).encode(), known)
        elif is_part(path) and not is_url(path) and (sample := _sample_of_bytes(path)):
            known = zlib.crc32(sample, known)
        elif is_part(path) and is_url(path) and (size := sizes_in(folder).get(name)):
            known = zlib.crc32(b"%d," % size, known)
            unknown = zlib.crc32(b"%d but for its size," % number, unknown)
        else:
            unknown = zlib.crc32(b"%d," % number, unknown)
    counts = f"{n_clips} clips in {len(paths)} shards" if n_clips else f"{len(paths)} shards"
    return {"known": f"{counts} with hash {known:08x}", "unknown": f"{unknown:08x}"}


def _listed_sizes(url: str) -> dict[str, int | None]:
    try:
        return sizes(url)
    except (OSError, ValueError):  # as where a server lists no folders
        return {}


def _sample_of_bytes(path: str) -> bytes | None:
    """Its size, start, middle and end. Parquet ends with a summary of its rows, and gzip with a checksum."""
    try:
        with Path(path).open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            starts = 0, size // 2, max(size - _SAMPLED_BYTES, 0)
            return b"%d," % size + b"".join(os.pread(file.fileno(), _SAMPLED_BYTES, start) for start in starts)
    except OSError:  # the visit to it reports this
        return None


def _listed_clips(folder: str) -> dict[str, _Clips]:
    try:
        index = read_index(folder)
    except (OSError, ValueError):  # as where a server allows only the shards themselves
        return {}
    if index is None:
        return {}
    # These decide which shard a clip goes to.
    deal = json.dumps([index.settings.get("clips"), index.settings.get("seed"), index.skipped])
    return {entry.name: (entry.n_items, zlib.crc32((deal + entry.name).encode())) for entry in index.shards}


def _stored_clips(path: str) -> _Clips | None:
    if is_url(path) or path.endswith(".pt"):
        return None
    try:
        shard = open_shard(path)
    except (OSError, ValueError):  # the visit to it reports this
        return None
    if not isinstance(shard, ShardFile):
        return None
    keys, *columns = shard.columns()
    checksum = 0
    for column in (keys, *(column for column in columns if column.name == "duration")):
        for block in column.values:
            checksum = zlib.crc32(memoryview(block), checksum)
    return len(elements(keys.offsets)) - 1 if keys.offsets else 0, checksum
