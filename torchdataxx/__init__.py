"""A speech data loader for PyTorch."""

import importlib
from typing import TYPE_CHECKING

from . import _hooks, audio, functional, shards, tensor, text, trainers
from ._C import (
    BatchIterator,
    BatchSampler,
    Dataset,
    ItemPredicate,
    ItemTransform,
    KeyPredicate,
    Sampler,
    SamplerIterator,
    StageStats,
    Stats,
    TensorBuffer,
    immediate_dataset,
    immediateDataset,
    mix,
    simd_target,
)
from ._show import show
from .errors import PipelineError
from .shards import list_shards, load_shard, load_shards, save_shard

__version__ = "0.1.0"

loadShard = load_shard

__all__ = [
    "BatchIterator",
    "BatchSampler",
    "Dataset",
    "ItemPredicate",
    "ItemTransform",
    "KeyPredicate",
    "PipelineError",
    "Sampler",
    "SamplerIterator",
    "StageStats",
    "Stats",
    "TensorBuffer",
    "audio",
    "corpora",
    "functional",
    "immediateDataset",
    "immediate_dataset",
    "list_shards",
    "loadShard",
    "load_shard",
    "load_shards",
    "mix",
    "save_shard",
    "shards",
    "show",
    "simd_target",
    "tensor",
    "text",
    "trainers",
]

if TYPE_CHECKING:
    from . import corpora as corpora
    from . import features as features
else:

    def __getattr__(name: str) -> object:
        # They import pyarrow and torch, which is slow, and which many programs don't need.
        if name in ("corpora", "features"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_hooks.install()
