"""Parquet and Arrow files, opened so that their audio stays on disk."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from torchdataxx.corpora._columns import holds_bytes
from torchdataxx.corpora._manifest import StrPath, fault
from torchdataxx.corpora._progress import Progress
from torchdataxx.shards._cache import Cache
from torchdataxx.shards._remote import require_room

SUFFIXES = (".parquet", ".arrow", ".feather")

_CONVERTED_ROWS = 64
_READ_BUFFER_BYTES = 1 << 20


def map_files(files: list[Path], progress: Progress) -> list[pa.Table]:
    """Parquet is encoded, so a file with audio in it is first converted to Arrow, once, in the cache."""
    sizes = {file: _size_to_convert(file) for file in files}
    require_room(sum(sizes.values()), "this Parquet corpus", "stream it with list_shards and sample_shard")
    tables: list[pa.Table] = []
    for file, size in sizes.items():
        progress.show("Opening files", len(tables), len(files))
        tables.append(parse(file, _converted(file, size) if size else _mapped(file)))
    return tables


def parse(name: StrPath, content: pa.Buffer) -> pa.Table:
    """Arrow is read in place, and Parquet into memory."""
    with _naming_errors(name):
        start = content[:6].to_pybytes()
        if start.startswith(b"PAR1"):
            return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        table = (pa.ipc.open_file if start == b"ARROW1" else pa.ipc.open_stream)(content).read_all()
        table.validate()
        return table


def _mapped(file: Path) -> pa.Buffer:
    with pa.memory_map(str(file)) as mapping:
        return mapping.read_buffer()


def _size_to_convert(file: Path) -> int:
    if file.suffix.lower() != ".parquet":
        return 0
    with _naming_errors(file), pq.ParquetFile(file) as parquet:
        if not any(map(holds_bytes, parquet.schema_arrow.types)):
            return 0
        return sum(parquet.metadata.row_group(group).total_byte_size for group in range(parquet.num_row_groups))


def _converted(file: Path, size: int) -> pa.Buffer:
    def convert(target: Path) -> None:
        with (
            _naming_errors(file),
            pq.ParquetFile(file, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False) as parquet,
            pa.ipc.new_file(str(target), parquet.schema_arrow) as writer,
        ):
            for batch in parquet.iter_batches(_CONVERTED_ROWS, use_threads=False):
                writer.write_batch(batch)

    status = file.stat()
    version = repr([str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return pa.py_buffer(Cache.from_environment().get(hashlib.sha256(version.encode()).hexdigest(), size, convert))


@contextmanager
def _naming_errors(name: StrPath) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        # pyarrow reports damage as an OSError with no number.
        if isinstance(error, OSError) and error.errno:
            raise
        raise fault(name, 0, f"this is not a whole Parquet or Arrow file: {error}") from None
