"""One file of a published corpus, opened as a shard."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

import pyarrow as pa

from torchdataxx._C import Dataset, _Array
from torchdataxx.corpora import _arrow_files
from torchdataxx.corpora._assembly import assemble
from torchdataxx.corpora._lhotse import shar_table
from torchdataxx.corpora._manifest import fault
from torchdataxx.corpora._reading import Reading
from torchdataxx.corpora._tables import clips_of
from torchdataxx.corpora._tar import Tar
from torchdataxx.corpora._webdataset import samples_table
from torchdataxx.shards._published import SHAR_CUTS

_DECOMPRESSORS: dict[str, Callable[[memoryview], bytes]] = {
    ".gz": gzip.decompress,
    ".tgz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}


def open_part(location: str, map_file: Callable[[str], _Array]) -> Dataset:
    """`map_file` gives the content at a path or URL."""
    reading = Reading("shards.load_shard", "clips with their audio", path=location)
    file = Path(location)
    if file.suffix in _arrow_files.SUFFIXES:
        rows = clips_of(reading, {file: _arrow_files.parse(location, pa.py_buffer(map_file(location)))}, {})
    elif fnmatch(file.name, SHAR_CUTS):
        rows = shar_table(reading, location, map_file)
    else:
        rows = samples_table(reading, [Tar(location, _decompressed(location, memoryview(map_file(location))))], ())
    return assemble(reading, rows, file.parent)


def _decompressed(location: str, content: memoryview) -> memoryview:
    if not (decompress := _DECOMPRESSORS.get(Path(location).suffix)):
        return content
    try:
        return memoryview(decompress(content))
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise fault(location, 0, f"this compressed file is damaged or cut short: {error}") from None
