# The types that the other files share, and the root module's private entry points.
module: torchdataxx._C
public_name: torchdataxx
doc: Datasets, and the samplers that stream their items.
namespace: tdx
includes: [python/errors.h, python/hooks.h, python/processes.h, support/cpu.h, support/errors.h]

# torchdata-xx's spellings.
keyword_aliases:
  batch_size: batchSize
  buffer_key: bufferKey
  cache_suffix: cacheSuffix
  class_key: classKey
  key_key: keyKey
  n_threads: nThreads
  queue_size: queueSize
  samples_per_shard: samplesPerShard
  segment_size: segmentSize
  shard_id_key: shardIDKey
  shard_path_key: shardPathKey
  shard_path_keys: shardPathKeys
  sort_key: sortKey

types:
  TensorLike:
    cpp: tdx::Tensor
    python: Tensor | torch.Tensor | numpy.ndarray[Any, Any]
    python_result: torch.Tensor
    imports: [import numpy, import torch, from typing import Any]
    includes: [tensor/tensor.h]
    converter_includes: [python/tensors.h]
    check: python::is_tensor_like(object)
    unpack: python::to_tensor(object)
    wrap: python::to_torch(std::move(value))
  TorchDType:
    cpp: tdx::DType
    python: torch.dtype
    imports: [import torch]
    includes: [tensor/dtype.h]
    converter_includes: [python/tensors.h]
    check: python::is_torch_dtype(object)
    unpack: python::to_dtype(object)
    wrap: python::to_torch(value)
  Item:
    cpp: tdx::Item
    python: Mapping[str, Any]
    python_result: dict[str, Any]
    imports: [from collections.abc import Mapping, from typing import Any]
    includes: [item/item.h]
    converter_includes: [python/values.h]
    check: python::is_mapping(object)
    unpack: python::to_item(object)
    wrap: python::from_item(std::move(value))
  Reduction:
    cpp: tdx::Call
    python: tuple[Any, ...]
    imports: [from typing import Any]
    includes: [item/call.h]
    converter_includes: [python/pickling.h]
    check: "false"
    unpack: Call("")
    wrap: python::reduce(value)

exceptions:
  KeyError: {cpp: KeyError}
  TypeError: {cpp: TypeError}

on_import: |
  limit_simd_from_environment();
  python::register_translator();

functions:
  simd_target:
    doc: |
      The vector instructions in use, by Highway's name for them.

      The environment variable `TORCHDATAXX_MAX_SIMD` (`avx512`, `avx2` or `baseline`) caps them at import.
    examples: |
      >>> isinstance(tdx.simd_target(), str)
      True
    returns: str
  _install_hooks:
    args: {table: object}
    cpp: python::install_hooks
  _serve_parent:
    args: {descriptor: int32, parent: int32}
    cpp: python::serve_parent
    release_gil: true
  _prepare_for_exit:
    expr: python::prepare_for_exit()
    release_gil: true
