"""Opening a shard of either kind, wherever it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from zipfile import BadZipFile

from torchdataxx._C import Dataset, _Array, _table
from torchdataxx._files import expanded
from torchdataxx.shards._format import ShardFile
from torchdataxx.shards._published import is_part, split_options
from torchdataxx.shards._remote import fetch, is_url, sizes
from torchdataxx.shards._torchscript import TorchScriptFile

# The parsers assume a file's structure, so one with another structure fails in any of these ways.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, BadZipFile)


def load_shard(path: str | PathLike[str]) -> Dataset:
    """Opens a shard. The file is mapped, and its bytes and tensors are read only when an item is used.

    Args:
        path: A file that `save_shard` or torchdata-xx wrote; no code in it is run. Or such a file's fsspec URL, as in
            `s3://bucket/shard.safetensors`, which is fetched into a local cache. Or one part of a published corpus:
            a Parquet, Arrow or tar file, or Shar's `cuts.*.jsonl.gz`.

    >>> tdx.save_shard({"a": {"n": 1}, "b": {"n": 2}}, "shard.safetensors")
    >>> tdx.load_shard("shard.safetensors").keys
    ['a', 'b']
    """
    file, options = split_options(fspath(path))
    location = locate(file)
    if is_part(location):
        # Only these need pyarrow.
        from torchdataxx.corpora._streaming import open_part

        return open_part(location, options)
    return _dataset(location, open_shard(location))


def verify_shard(path: str | PathLike[str]) -> None:
    """Reads a whole shard, and raises ValueError unless it matches its checksums.

    `load_shard` checks all but the bytes and tensors, since that would mean reading them.

    >>> tdx.save_shard({"a": {"wave": torch.zeros(3)}}, "shard.safetensors")
    >>> tdx.shards.verify_shard("shard.safetensors")
    """
    location = locate(path)
    _verify(location, _map(location))


def locate(path: str | PathLike[str]) -> str:
    """A name that means the same in any working directory."""
    return str(path) if is_url(path) else str(expanded(path).absolute())


def names_in(location: str) -> list[str]:
    names = list(sizes(location)) if is_url(location) else [path.name for path in Path(location).iterdir()]
    return sorted(name for name in names if not name.startswith("."))


def open_shard(location: str) -> ShardFile | TorchScriptFile:
    return _parse(location, _map(location))


def _map(location: str) -> _Array:
    return fetch(location, lambda file: _verify(location, file)) if is_url(location) else _Array.map(location)


def map_part(location: str) -> _Array:
    """These formats have no checksum to test a download against."""
    return fetch(location, lambda file: None) if is_url(location) else _Array.map(location)


def _parse(location: str, file: _Array) -> ShardFile | TorchScriptFile:
    with _naming_errors(location):
        return TorchScriptFile(file) if bytes(memoryview(file)[:4]) == b"PK\3\4" else ShardFile(file)


def _dataset(location: str, shard: ShardFile | TorchScriptFile) -> Dataset:
    with _naming_errors(location):
        keys, *columns = (column.native() for column in shard.columns())
        return _table(keys, columns, "shards.load_shard", {"path": location})


def _verify(location: str, file: _Array) -> None:
    shard = _parse(location, file)
    _dataset(location, shard)
    with _naming_errors(location):
        shard.verify()


@contextmanager
def _naming_errors(location: str) -> Iterator[None]:
    try:
        yield
    except _MALFORMED as error:
        cause = error if type(error) is ValueError else f"it is damaged ({type(error).__name__}: {error!s:.200})"
        raise ValueError(f"cannot read the shard '{location}': {cause}") from None
