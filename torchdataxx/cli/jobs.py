"""Packing one shard. This machine's threads and Ray's workers run the same function."""

import hashlib
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torchdataxx._C import _Array
from torchdataxx.cli.clips import CLIP_ERRORS, ClipPacker, Item, Settings
from torchdataxx.cli.display import cause_of
from torchdataxx.shards import load_shard, verify_shard
from torchdataxx.shards._format import ShardFile
from torchdataxx.shards._index import Entry
from torchdataxx.shards._save import write_shard

_SAMPLED_BYTES = 64 << 10

Map = Callable[[Callable[[str], Any], Iterable[str]], Iterable[Any]]


@dataclass(frozen=True)
class Job:
    path: Path
    items: dict[str, Item]
    settings: Settings


@dataclass
class Outcome:
    entry: Entry | None = None  # none if every clip is bad
    was_done: bool = False
    bad: dict[str, str] = field(default_factory=dict)
    encodings: Counter[str] = field(default_factory=Counter)


def pack_shard(job: Job, map_clips: Map = map) -> Outcome:
    packer, outcome = ClipPacker(job.settings), Outcome()

    def attempt(key: str) -> tuple[Item, str] | str:
        try:
            return packer(job.items[key])
        except CLIP_ERRORS as error:
            return cause_of(error)

    def pack(keys: list[str]) -> dict[str, Item]:
        packed = {}
        for key, result in zip(keys, map_clips(attempt, keys), strict=True):
            if isinstance(result, str):
                outcome.bad[key] = result
            else:
                packed[key], encoding = result
                outcome.encodings[encoding] += 1
        return packed

    recipe, last_change = _sources(job)
    done = _keys_already_packed(job.path, recipe, last_change)
    # Clips that were bad last time get another try, and if they still are, the shard stays as it is.
    packed = pack([key for key in job.items if key not in done])
    if packed:
        packed |= pack([key for key in job.items if key in done])
        write_shard(packed, job.path, {"recipe": recipe})
    outcome.was_done = bool(done and not packed)
    if packed or done:
        file = _Array.map(job.path)
        outcome.entry = Entry(job.path.name, len(packed or done), file.nbytes, ShardFile(file).metadata["checksum"])
    return outcome


def _sources(job: Job) -> tuple[str, int]:
    """A hash of what the shard is made from, and when its audio files last changed.

    The hash goes into the shard, so it leaves out paths and times: a copy of the corpus packs to the same bytes.
    """
    recipe, last_change = hashlib.sha256(repr(job.settings).encode()), 0
    for key, item in job.items.items():
        if isinstance(item["path"], bytes):
            content = zlib.crc32(item["path"])
        else:
            with Path(item["path"]).open("rb") as file:
                status = os.fstat(file.fileno())
                # The middle tells a file from an older one of the same size, such as a denoised copy.
                middle = os.pread(file.fileno(), _SAMPLED_BYTES, max(0, status.st_size - _SAMPLED_BYTES) // 2)
            content, last_change = zlib.crc32(middle, status.st_size), max(last_change, status.st_ctime_ns)
        # A tensor prints only some of its numbers.
        fields = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in item.items()}
        recipe.update(ascii((key, {**fields, "path": content})).encode())
    return recipe.hexdigest(), last_change


def _keys_already_packed(path: Path, recipe: str, last_change: int) -> set[str]:
    try:
        if path.stat().st_mtime_ns < last_change or ShardFile(_Array.map(path)).metadata.get("recipe") != recipe:
            return set()
        verify_shard(path)
        return set(load_shard(path).keys)
    except (FileNotFoundError, ValueError):
        return set()
