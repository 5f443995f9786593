"""What the extension asks of Python. csrc/python/hooks.h has the table of these, with their types."""

from __future__ import annotations

import atexit
import logging
import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from os import fsencode as encode_path
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _C
from ._callers import check_draw, register_as_iterable_dataset
from ._checkpoints import load_state, save_state
from ._cores import core_share
from ._devices import mover, pinner
from ._files import write_atomically
from ._pickling import reduce_call, reduce_subclass
from ._processes import (
    pickle_error,
    pickle_for_parent,
    pickle_for_worker,
    pickle_function,
    start_process,
    unpickle,
    unpickle_function,
)
from ._torch_internals import forbid_resizing, owns_storage, prepare_worker, torch_library
from .errors import PipelineError
from .shards._fingerprint import fingerprint_shards

if TYPE_CHECKING:
    import numpy as np

    from ._containers import Samples, Track

__all__ = [
    "check_draw",
    "core_share",
    "encode_path",
    "fingerprint_shards",
    "forbid_resizing",
    "load_state",
    "mover",
    "owns_storage",
    "pickle_error",
    "pickle_for_parent",
    "pickle_for_worker",
    "pickle_function",
    "pinner",
    "prepare_worker",
    "reduce_call",
    "reduce_subclass",
    "register_as_iterable_dataset",
    "save_state",
    "start_process",
    "torch_library",
    "unpickle",
    "unpickle_function",
]


def install() -> None:
    _C._install_hooks(sys.modules[__name__])
    atexit.register(_C._prepare_for_exit)


def pipeline_error(message: str, stage: str, key: str, path: str) -> PipelineError:
    return PipelineError(message, stage, key, path)


def is_mapping(value: object) -> bool:
    return isinstance(value, Mapping)


def write_file(path: str, content: bytes) -> None:
    write_atomically(Path(path), [content])


def warn(message: str) -> None:
    logging.getLogger("torchdataxx").warning("%s", message)


def describe_exception(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip().encode(errors="backslashreplace").decode()


def describe_object(value: object) -> str:
    """A short name with no address in it, for reprs and messages."""
    if type(value).__repr__ is not object.__repr__ and callable(value) and not hasattr(value, "__name__"):
        return repr(value).partition("\n")[0][:200]
    return str(getattr(value, "__name__", type(value).__name__))


def placement() -> tuple[int, int]:
    from torch import distributed

    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    if int(os.environ.get("WORLD_SIZE") or 1) > 1:
        raise RuntimeError(
            f"WORLD_SIZE is {os.environ['WORLD_SIZE']}, but there is no process group, so every rank would get the "
            "same data; call torch.distributed.init_process_group() first, or pass rank= and world_size="
        )
    return 0, 1


def open_shard(path: str) -> _C.Dataset:
    from .shards import load_shard

    return load_shard(path)


def to_arrow(dataset: _C.Dataset) -> object:
    from .corpora._export import table_of_dataset

    return table_of_dataset(dataset)


def open_track(file: str | bytes, starts: list[int], format: str) -> Track:
    from . import _containers

    return _containers.open_track(file, starts, format)


def decode_track(track: Track, start: int, count: int) -> Iterator[Samples]:
    return track.blocks(start, start + count)


def next_block(blocks: Iterator[Samples]) -> Samples | None:
    return next(blocks, None)


def generator(seed: int) -> np.random.Generator:
    import numpy as np

    return np.random.default_rng(seed)


def plain_array(array: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    return array.astype(array.dtype.newbyteorder("="), order="C") if array.dtype.kind in "biufc" else array


def plain_scalar(scalar: np.generic) -> object:
    """Dates would turn into bare ints, so they stay as they are."""
    return scalar.item() if scalar.dtype.kind in "biufUS" else scalar
