"""One file of a published corpus, opened as a shard."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pyarrow as pa

from torchdataxx._C import Dataset
from torchdataxx.corpora import _arrow_files
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._jsonl import field_names
from torchdataxx.corpora._lhotse import shar_table
from torchdataxx.corpora._manifest import fault
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._tables import chosen_columns, clips_of
from torchdataxx.corpora._tar import Tar
from torchdataxx.corpora._webdataset import samples_table
from torchdataxx.shards._load import map_part, names_in
from torchdataxx.shards._published import SHAR_CUTS, with_options

_DECOMPRESSORS: dict[str, Callable[[memoryview], bytes]] = {
    ".gz": gzip.decompress,
    ".tgz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}


def checked_options(location: str, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `list_shards` for parts such as this one, as plain values."""
    if "columns" in options:
        if not _is_table(location):
            raise ValueError(f"columns is for Parquet and Arrow files, not '{location}'")
        options = options | {"columns": chosen_columns(options["columns"])}
    if "fields" in options:
        if _is_table(location) or _is_shar(location):
            raise ValueError(f"fields is for tar files; every field of '{location}' is kept without it")
        options = options | {"fields": field_names(options["fields"])}
    return options


def open_part(location: str, options: dict[str, Any]) -> Dataset:
    reading = Reading("shards.load_shard", "clips with their audio", path=location, skip_bad=options.get("skip_bad"))
    # `load_shard` takes its options in the path.
    reading.arguments = {"path": with_options(location, options)}
    if _is_table(location):
        part = _arrow_files.parse(location, pa.py_buffer(map_part(location)))
        rows = clips_of(reading, {Path(location): part}, options.get("columns", {}))
    elif _is_shar(location):
        rows = shar_table(reading, location, names_in(location.rpartition("/")[0]))
    else:
        tar = Tar(location, _decompressed(location, memoryview(map_part(location))))
        rows = samples_table(reading, [tar], options.get("fields", ()))
    return assemble(reading, rows, Path(location).parent)


def _is_table(location: str) -> bool:
    return location.endswith(_arrow_files.SUFFIXES)


def _is_shar(location: str) -> bool:
    return fnmatch(Path(location).name, SHAR_CUTS)


def _decompressed(location: str, content: memoryview) -> memoryview:
    if not (decompress := _DECOMPRESSORS.get(Path(location).suffix)):
        return content
    try:
        return memoryview(decompress(content))
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise fault(location, 0, f"this compressed file is damaged or cut short: {error}") from None
