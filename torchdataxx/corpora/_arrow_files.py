"""Parquet and Arrow files, opened so that their audio stays on disk."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from torchdataxx.corpora._columns import holds_bytes, without_views
from torchdataxx.corpora._manifest import StrPath, fault
from torchdataxx.corpora._progress import Progress
from torchdataxx.shards._cache import Cache
from torchdataxx.shards._remote import require_room

SUFFIXES = (".parquet", ".arrow", ".feather")

_CONVERTED_ROWS = 64
_READ_BUFFER_BYTES = 1 << 20


def map_files(files: list[Path], progress: Progress) -> list[pa.Table]:
    """Audio that can't be used in place, as Parquet's can't, is first converted to plain Arrow, once, in the cache."""
    sizes = {file: _size_to_convert(file) for file in files}
    require_room(sum(sizes.values()), "this corpus", "stream it with list_shards and sample_shard")
    tables: list[pa.Table] = []
    for file, size in sizes.items():
        progress.show("Opening files", len(tables), len(files))
        tables.append(parse(file, _converted(file, size) if size else _mapped(file)))
    return tables


def parse(name: StrPath, content: pa.Buffer) -> pa.Table:
    """Arrow is read in place, and Parquet into memory."""
    with _naming_errors(name):
        if content[:4] == b"PAR1":
            return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)
        table = _arrow_reader(content).read_all()
        table.validate()
        return table


def _arrow_reader(content: pa.Buffer) -> pa.RecordBatchFileReader | pa.RecordBatchStreamReader:
    return pa.ipc.open_file(content) if content[:6] == b"ARROW1" else pa.ipc.open_stream(content)


def _mapped(file: Path) -> pa.Buffer:
    with pa.memory_map(str(file)) as mapping:
        return mapping.read_buffer()


def _is_parquet(file: Path) -> bool:
    return file.suffix.lower() == ".parquet"


def _size_to_convert(file: Path) -> int:
    if not _is_parquet(file):
        with _naming_errors(file):
            schema = _arrow_reader(_mapped(file)).schema
        has_views = any(holds_bytes(field.type) and field not in without_views(schema) for field in schema)
        return file.stat().st_size if has_views else 0
    with _naming_errors(file), pq.ParquetFile(file) as parquet:
        if not any(map(holds_bytes, parquet.schema_arrow.types)):
            return 0
        return sum(parquet.metadata.row_group(group).total_byte_size for group in range(parquet.num_row_groups))


def _batches(file: Path) -> pa.RecordBatchReader:
    if not _is_parquet(file):
        return parse(file, _mapped(file)).to_reader(_CONVERTED_ROWS)
    parquet = pq.ParquetFile(file, buffer_size=_READ_BUFFER_BYTES, pre_buffer=False)
    return pa.RecordBatchReader.from_batches(
        parquet.schema_arrow, parquet.iter_batches(_CONVERTED_ROWS, use_threads=False)
    )


def _converted(file: Path, size: int) -> pa.Buffer:
    def convert(target: Path) -> None:
        with _naming_errors(file), _batches(file) as batches:
            schema = without_views(batches.schema)
            # Unlike Arrow's file format, its stream format lets each batch have dictionaries of its own.
            with pa.ipc.new_stream(str(target), schema) as writer:
                for batch in batches:
                    writer.write_batch(batch.cast(schema))

    status = file.stat()
    version = repr([str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return pa.py_buffer(Cache.from_environment().get(hashlib.sha256(version.encode()).hexdigest(), size, convert))


@contextmanager
def _naming_errors(name: StrPath) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        # pyarrow reports damage as an OSError with no number.
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
            raise
        raise fault(name, 0, f"this is not a whole Parquet or Arrow file: {error}") from None
