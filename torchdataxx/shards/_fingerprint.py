"""What a checkpoint knows a list of shards by: which clips are in which. Their texts and their folder may change."""

import functools
import json
import zlib

from torchdataxx._table import elements
from torchdataxx.shards._format import ShardFile
from torchdataxx.shards._load import locate, open_shard
from torchdataxx.shards._remote import is_url
from torchdataxx.shards._sets import read_index

_Clips = tuple[int, int]  # their number, and a hash


def fingerprint_shards(paths: list[str]) -> str | None:
    """None if some shard can't tell without being downloaded or parsed whole, or can't be read."""
    listed_in = functools.cache(_listed_clips)
    n_clips = checksum = 0
    for path in map(locate, paths):
        folder, _, name = path.rpartition("/")
        try:
            clips = listed_in(folder).get(name) or _stored_clips(path)
        except (OSError, ValueError):  # the visit to it reports this
            return None
        if clips is None:
            return None
        n_clips += clips[0]
        checksum = zlib.crc32(repr(clips).encode(), checksum)
    return f"{n_clips} clips in {len(paths)} shards with hash {checksum:08x}" if paths else None


def _listed_clips(folder: str) -> dict[str, _Clips]:
    index = read_index(folder)
    if index is None:
        return {}
    # These decide which shard a clip goes to.
    deal = json.dumps([index.settings.get("clips"), index.settings.get("seed"), index.skipped])
    return {entry.name: (entry.n_items, zlib.crc32((deal + entry.name).encode())) for entry in index.shards}


def _stored_clips(path: str) -> _Clips | None:
    if is_url(path) or path.endswith(".pt"):
        return None
    shard = open_shard(path)
    if not isinstance(shard, ShardFile):
        return None
    keys, *columns = shard.columns()
    checksum = 0
    for column in (keys, *(column for column in columns if column.name == "duration")):
        for block in column.values:
            checksum = zlib.crc32(memoryview(block), checksum)
    return len(elements(keys.offsets)) - 1 if keys.offsets else 0, checksum
