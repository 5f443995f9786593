"""A folder of downloaded shards, bounded in size, which all processes of a user share."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from torchdataxx._C import _Array
from torchdataxx._files import locked

_DEFAULT_GB = "20"
_WAIT_FOR_ROOM = 0.05


@dataclass(frozen=True)
class Cache:
    """Holds `<name>.shard`, and `<name>.<size>.<token>.download` while one arrives. It touches no other files."""

    folder: Path
    limit: int

    @staticmethod
    def from_environment() -> Cache:
        caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        parent = os.environ.get("TORCHDATAXX_CACHE") or Path(caches, "torchdataxx")
        text = os.environ.get("TORCHDATAXX_CACHE_GB") or _DEFAULT_GB
        try:
            limit = math.ceil(float(text) * 1e9)
        except (ValueError, OverflowError):
            raise ValueError(f"TORCHDATAXX_CACHE_GB must be a number, not {text!r}") from None
        return Cache(Path(parent).expanduser() / "shard-cache", limit)

    def get(self, name: str, size: int, download: Callable[[Path], None]) -> _Array:
        """Maps the entry, downloading it if no one has. `name` is hexadecimal, and `size` is within the limit."""
        # Shards may come from a private bucket.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        entry = self.folder / f"{name}.shard"
        # An abandoned transfer may still write to its file, so no other gets that name.
        partial = self.folder / f"{name}.{size}.{os.urandom(8).hex()}.download"
        with locked(self._lock_of(name)):
            with locked(self._folder_lock):
                if entry.exists():
                    entry.touch()
                    return _Array.map(entry)
            try:
                while not self._reserve(partial, size):
                    time.sleep(_WAIT_FOR_ROOM)
                download(partial)
                with partial.open("rb") as file:
                    os.fsync(file.fileno())
                # A mapping outlives its file, so eviction can't take a shard from whoever has it open.
                with locked(self._folder_lock):
                    return _Array.map(partial.replace(entry))
            finally:
                with locked(self._folder_lock):
                    partial.unlink(missing_ok=True)

    @property
    def _folder_lock(self) -> Path:
        """Held briefly, to add, map or remove a file."""
        return self.folder / "folder.lock"

    def _lock_of(self, name: str) -> Path:
        """Lock files can't be removed safely, so entries share a fixed number of them."""
        return self.folder / f"{name[:2]}.lock"

    def _reserve(self, partial: Path, size: int) -> bool:
        """Evicts the least recently opened entries. It fails if downloads in progress take up the room."""
        with locked(self._folder_lock):
            reserved = size + sum(self._claim(other, partial) for other in self.folder.glob("*.*.download"))
            if reserved > self.limit:
                return False
            entries = [(entry.stat(), entry) for entry in self.folder.glob("*.shard")]
            for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime_ns):
                reserved += status.st_size
                if reserved > self.limit:
                    entry.unlink()
            partial.touch()
            return True

    def _claim(self, download: Path, own: Path) -> int:
        """The bytes that a download will take. One whose process died is removed: no one else holds its lock."""
        lock = self._lock_of(download.name)
        try:
            with nullcontext() if lock == self._lock_of(own.name) else locked(lock, wait=False):
                download.unlink()
                return 0
        except BlockingIOError:
            return int(download.name.split(".")[1])
