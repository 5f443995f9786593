"""Shards: many items in one mapped file, on disk or at a URL."""

from torchdataxx.shards._load import load_shard, verify_shard
from torchdataxx.shards._save import save_shard
from torchdataxx.shards._sets import list_shards, load_shards

__all__ = ["list_shards", "load_shard", "load_shards", "save_shard", "verify_shard"]
