"""A speech data loader for PyTorch."""

from . import _host, corpora, functional, shards, text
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
    "simd_target",
    "text",
]

_host.install()
