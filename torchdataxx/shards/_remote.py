"""Files at fsspec URLs."""

import hashlib
import re
import threading
from collections.abc import Callable
from concurrent.futures import wait
from pathlib import Path
from typing import TypeVar

from torchdataxx._C import _Array, _check_interrupt
from torchdataxx.shards._cache import Cache
from torchdataxx.shards._stores import POLL_SECONDS, Remote, in_thread, remote_at, version_of

_Result = TypeVar("_Result")

_URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]*://")
_RETRY_DELAYS = (0.2, 1, 5, 25)
# A file that arrives damaged twice is damaged where it is stored.
_DOWNLOADS_OF_A_DAMAGED_FILE = 2


def is_url(path: object) -> bool:
    return isinstance(path, str) and bool(_URL.match(path))


def fetch(url: str, check: Callable[[_Array], None]) -> _Array:
    """The file, mapped from the cache. `check` raises ValueError if a new download is damaged."""
    failures = 0

    def attempt(remote: Remote) -> _Array:
        def download(target: Path) -> None:
            nonlocal failures
            remote.download(target)
            try:
                check(_Array.map(target))
            except ValueError as error:
                failures += 1
                raise error if failures == _DOWNLOADS_OF_A_DAMAGED_FILE else OSError(str(error)) from None

        details = remote.details()
        if details["type"] == "directory":
            raise IsADirectoryError(f"'{url}' is a folder; open it with load_shards or list_shards")
        if details["size"] is None:
            raise ValueError(f"the server doesn't tell the size of '{url}', which the cache must know")
        require_room(details["size"], f"the shard '{url}'", "pack smaller shards")
        version = repr([url, *version_of(details)])
        return Cache.from_environment().get(hashlib.sha256(version.encode()).hexdigest(), details["size"], download)

    return _request(url, attempt)


def read(url: str) -> bytes:
    return _request(url, lambda remote: remote.read())


def size(url: str) -> int:
    return _request(url, lambda remote: int(remote.details()["size"] or 0))


def sizes(url: str) -> dict[str, int | None]:
    """By name, for all that a folder holds."""
    return _request(url, lambda remote: remote.sizes())


def require_room(n_bytes: int, what: str, advice: str) -> None:
    if n_bytes > (limit := Cache.from_environment().limit):
        raise ValueError(
            f"the cache of {limit / 1e9:g} GB is too small for {what}, {n_bytes / 1e9:g} GB; "
            f"raise TORCHDATAXX_CACHE_GB, or {advice}"
        )


def _request(url: str, action: Callable[[Remote], _Result]) -> _Result:
    """The action gets a thread that `close()` and exit need not wait for. Once abandoned, it lets go of the cache."""
    remote = remote_at(url)
    result = in_thread(lambda: _retrying(url, lambda: action(remote), remote.abandoned))
    try:
        while not wait([result], POLL_SECONDS).done:
            _check_interrupt()
    finally:
        remote.abandoned.set()
    return result.result()


def _retrying(url: str, attempt: Callable[[], _Result], abandoned: threading.Event) -> _Result:
    delays = iter(_RETRY_DELAYS)
    while True:
        try:
            return attempt()
        except (PermissionError, IsADirectoryError, ValueError):
            raise
        # Each file system has exceptions of its own for a broken connection.
        except Exception as error:
            if isinstance(error, FileNotFoundError) and not _hides_a_passing_fault(error):
                raise FileNotFoundError(f"there is no file '{url}', or it is not open to you") from error
            if (delay := next(delays, None)) is None or abandoned.wait(delay):
                cause = error.__cause__ or error
                raise OSError(f"cannot fetch '{url}' after {len(_RETRY_DELAYS) + 1} tries: {cause!r}") from error


def _hides_a_passing_fault(error: FileNotFoundError) -> bool:
    """fsspec's HTTP file system says "not found" whatever went wrong, with the real error as the cause."""
    cause = error.__cause__
    return isinstance(cause, ConnectionError | TimeoutError) or (
        type(cause).__module__.startswith("aiohttp") and getattr(cause, "status", 500) not in (401, 403, 404, 410)
    )
