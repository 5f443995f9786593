"""A speech data loader for PyTorch."""

from . import _host, functional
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

__version__ = "0.1.0"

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
    "functional",
    "immediateDataset",
    "immediate_dataset",
    "mix",
    "simd_target",
]

_host.install()
