"""Folders of shards."""

from fnmatch import fnmatch
from os import PathLike
from pathlib import Path

from torchdataxx._C import Dataset, _merge, _table
from torchdataxx._table import columns_of
from torchdataxx.shards import _index, _remote
from torchdataxx.shards._index import Entry, Index
from torchdataxx.shards._load import load_shard, locate
from torchdataxx.shards._published import NEMO_MANIFEST, parts_among, require_one_split

SUFFIXES = (".safetensors", ".pt")


def list_shards(folder: str | PathLike[str]) -> Dataset:
    """The shards of a folder or URL, unopened, for `sample_shard`.

    The keys are the files' names, and each item has `path` and `shard_id`. An unfinished set is an error.
    The Parquet, Arrow, tar or Shar files of a published corpus are shards too, and a pattern such as
    `data/train-*.parquet` picks some of a folder's.

    >>> import os
    >>> os.mkdir("shards")
    >>> tdx.save_shard({"a": {"n": 1}}, "shards/0.safetensors")
    >>> shards = tdx.list_shards("shards")
    >>> next(iter(shards.iterate().sample_shard()))["n"]
    1
    """
    location = locate(folder).removesuffix("/")
    paths = _paths_to_stream(location)
    items = {path.rpartition("/")[2]: {"path": path, "shard_id": number} for number, path in enumerate(paths)}
    keys, columns = columns_of(items)
    return _table(keys.native(), [column.native() for column in columns], "shards.list_shards", {"folder": location})


def load_shards(folder: str | PathLike[str]) -> Dataset:
    """All shards of a folder or URL as one dataset. A key in two shards is an error.

    They are those that `pack` listed, or else every `*.safetensors` and `*.pt`.

    >>> import os
    >>> os.mkdir("shards")
    >>> tdx.save_shard({"b": {"n": 2}}, "shards/0.safetensors")
    >>> tdx.save_shard({"a": {"n": 1}}, "shards/1.safetensors")
    >>> tdx.load_shards("shards").keys
    ['a', 'b']
    """
    location = locate(folder).removesuffix("/")
    paths = _require_whole(shards_in(location))
    if _remote.is_url(location):
        sizes = (entry.n_bytes if entry else _remote.size(path) for path, entry in paths.items())
        _remote.require_room(sum(sizes), f"the shards at '{location}'", "stream them with list_shards and sample_shard")
    return _merge([load_shard(path) for path in paths], "shards.load_shards", {"folder": location})


def read_index(location: str) -> Index | None:
    path = f"{location}/{_index.NAME}"
    try:
        return Index.parse(_remote.read(path) if _remote.is_url(location) else Path(path).read_bytes(), path)
    except FileNotFoundError:
        return None


def shards_in(location: str) -> dict[str, Entry | None]:
    """The path of each shard, with what the set's index says of it if there is one."""
    index = read_index(location)
    return _indexed(location, index) if index else _unindexed(location, _names_in(location))


def _unindexed(location: str, names: list[str]) -> dict[str, Entry | None]:
    names = [name for name in names if name.endswith(SUFFIXES)]
    if not names:
        raise ValueError(f"there are no shards (*.safetensors or *.pt) in '{location}'")
    if any(fnmatch(name, "shard-*-of-*.safetensors") for name in names):
        raise ValueError(f"'{location}' holds packed shards but no {_index.NAME}, so some may be missing")
    return {f"{location}/{name}": None for name in names}


def _indexed(location: str, index: Index) -> dict[str, Entry | None]:
    if not index.complete:
        raise ValueError(f"the shards in '{location}' are incomplete; run the same `torchdataxx pack` again to finish")
    return {f"{location}/{entry.name}": entry for entry in index.shards}


def _names_in(location: str) -> list[str]:
    names = _remote.names(location) if _remote.is_url(location) else [path.name for path in Path(location).iterdir()]
    return sorted(name for name in names if not name.startswith("."))


def _paths_to_stream(location: str) -> list[str]:
    folder, _, pattern = location.rpartition("/")
    if "*" in pattern:
        if parts := _published_parts(folder, _names_in(folder), pattern):
            return parts
        raise ValueError(f"no Parquet, Arrow, tar or Shar file matches '{location}'")
    if index := read_index(location):
        return list(_require_whole(_indexed(location, index)))
    names = _names_in(location)
    if not any(name.endswith(SUFFIXES) for name in names) and (parts := _published_parts(location, names, "*")):
        return parts
    return list(_unindexed(location, names))


def _published_parts(folder: str, names: list[str], pattern: str) -> list[str]:
    if NEMO_MANIFEST in names:
        raise ValueError(f"cannot stream '{folder}': its transcripts are in NeMo's manifest; use corpora.webdataset")
    parts = parts_among([name for name in names if fnmatch(name, pattern)])
    require_one_split(folder, parts)
    return [f"{folder}/{name}" for name in parts]


def _require_whole(shards: dict[str, Entry | None]) -> dict[str, Entry | None]:
    """A set that was only partly copied must fail now, not hours into training."""
    for path, entry in shards.items():
        if entry and not _remote.is_url(path) and (size := Path(path).stat().st_size) != entry.n_bytes:
            raise ValueError(f"the shard '{path}' has {size} bytes, and {_index.NAME} says {entry.n_bytes}")
    return shards
