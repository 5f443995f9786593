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


def fingerprint_shards(paths: list[str]) -> dict[str, str]:
    """Some shards can't tell without being downloaded or parsed whole, and some can't be read. `unknown` stands for
    which those are, and two fingerprints can be compared only if it is the same in both.
    """
    listed_in = functools.cache(_listed_clips)
    n_clips = known = unknown = 0
    for number, path in enumerate(map(locate, paths)):
        folder, _, name = path.rpartition("/")
        if clips := listed_in(folder).get(name) or _stored_clips(path):
            n_clips += clips[0]
            known = zlib.crc32(repr(clips).encode(), known)
        else:
            unknown = zlib.crc32(b"%d," % number, unknown)
    return {"known": f"{n_clips} clips in {len(paths)} shards with hash {known:08x}", "unknown": f"{unknown:08x}"}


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
