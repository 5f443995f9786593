"""Folders of shards."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from os import PathLike
from pathlib import Path

from torchdataxx._C import Dataset, _merge, _table
from torchdataxx._table import columns_of
from torchdataxx.shards import _index, _remote
from torchdataxx.shards._index import Entry, Index
from torchdataxx.shards._load import load_shard, locate, names_in
from torchdataxx.shards._published import (
    NEMO_MANIFEST,
    SHAR_CUTS,
    is_leftover,
    is_part,
    parts_among,
    require_one_split,
    with_options,
)

SUFFIXES = (".safetensors", ".pt")


def list_shards(
    folder: str | PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    fields: Sequence[str] = (),
    skip_bad: bool = False,
) -> Dataset:
    """The shards of a folder or URL, unopened, for `sample_shard`.

    The keys are the files' names, and each item has `path` and `shard_id`. An unfinished set is an error.
    The Parquet, Arrow, tar or Shar files of a published corpus are shards too, and a pattern such as
    `data/train-*.parquet` picks some of a folder's.

    Args:
        folder: The folder, or the pattern.
        columns: For Parquet and Arrow files, the column for a field, as in `corpora.table`.
        fields: For tar files, further fields of the JSON objects to keep, as in `corpora.webdataset`.
        skip_bad: Leaves out a published corpus's malformed rows, and warns how many as each file opens.

    >>> import os
    >>> os.mkdir("shards")
    >>> tdx.save_shard({"a": {"n": 1}}, "shards/0.safetensors")
    >>> shards = tdx.list_shards("shards")
    >>> next(iter(shards.iterate().sample_shard()))["n"]
    1
    """
    location = locate(folder).removesuffix("/")
    paths = _paths_to_stream(location)
    given = {"columns": columns, "fields": fields, "skip_bad": skip_bad}
    options = {name: value for name, value in given.items() if value}
    if options:
        if not is_part(paths[0]):
            raise ValueError(f"{next(iter(options))} is for Parquet, Arrow, tar and Shar files, not '{paths[0]}'")
        # Only these need pyarrow.
        from torchdataxx.corpora._streaming import checked_options

        options = checked_options(paths[0], options)
    items = {
        path.rpartition("/")[2]: {"path": with_options(path, options), "shard_id": number}
        for number, path in enumerate(paths)
    }
    keys, stored = columns_of(items)
    natives = [column.native() for column in stored]
    return _table(keys.native(), natives, "shards.list_shards", {"folder": location, **options})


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
    return _indexed(location, index) if index else _unindexed(location, names_in(location))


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


def _paths_to_stream(location: str) -> list[str]:
    folder, _, pattern = location.rpartition("/")
    if "*" in pattern:
        if parts := _published_parts(folder, names_in(folder), pattern):
            return parts
        raise ValueError(f"no Parquet, Arrow, tar or Shar file matches '{location}'")
    if index := read_index(location):
        return list(_require_whole(_indexed(location, index)))
    names = names_in(location)
    if not any(name.endswith(SUFFIXES) for name in names) and (parts := _published_parts(location, names, "*")):
        return parts
    return list(_unindexed(location, names))


def _published_parts(folder: str, names: list[str], pattern: str) -> list[str]:
    if NEMO_MANIFEST in names:
        raise ValueError(f"cannot stream '{folder}': its transcripts are in NeMo's manifest; use corpora.webdataset")
    parts = parts_among([name for name in names if fnmatch(name, pattern) and not is_leftover(name)])
    if parts and parts[0].endswith(".tar") and any(fnmatch(name, SHAR_CUTS) for name in names):
        raise ValueError(f"'{folder}' is in Lhotse's Shar format, with the transcripts in cuts; stream '{SHAR_CUTS}'")
    require_one_split(folder, parts)
    return [f"{folder}/{name}" for name in parts]


def _require_whole(shards: dict[str, Entry | None]) -> dict[str, Entry | None]:
    """A set that was only partly copied must fail now, not hours into training."""
    for path, entry in shards.items():
        if entry and not _remote.is_url(path) and (size := Path(path).stat().st_size) != entry.n_bytes:
            raise ValueError(f"the shard '{path}' has {size} bytes, and {_index.NAME} says {entry.n_bytes}")
    return shards
