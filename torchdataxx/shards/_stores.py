"""The requests that shards need of an fsspec file system, made so that whoever waits for one can walk away."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from pathlib import Path
from typing import Any, TypeVar

_Result = TypeVar("_Result")

POLL_SECONDS = 0.05
_STALL_SECONDS = 60.0
# What the file systems call a file's version. Their other details can change while the file doesn't.
_VERSION_KEYS = ("size", "ETag", "etag", "generation", "mtime", "last_modified", "Last-Modified", "blob_id", "created")


def version_of(details: dict[str, Any]) -> list[str]:
    return [str(details.get(key)) for key in _VERSION_KEYS]


def in_thread(work: Callable[[], _Result]) -> Future[_Result]:
    """Unlike an executor's thread, this one doesn't hold up the program's exit."""
    result: Future[_Result] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="torchdataxx-fetch", daemon=True).start()
    return result


class Remote:
    """A file or folder at a URL. Each method sees it as it is now, and raises soon after `abandoned` is set."""

    def __init__(self, system: Any, path: str, *, is_async: bool) -> None:
        self.abandoned = threading.Event()
        self._system, self._path, self._is_async = system, path, is_async

    def details(self) -> dict[str, Any]:
        self._system.invalidate_cache()
        return dict(self._call("info"))

    def read(self) -> bytes:
        self._system.invalidate_cache()
        return bytes(self._call("cat_file"))

    def sizes(self) -> dict[str, int | None]:
        self._system.invalidate_cache()
        return {entry["name"].rpartition("/")[2]: entry["size"] for entry in self._call("ls", detail=True)}

    def download(self, target: Path) -> None:
        """It follows `details`."""
        self._call("get_file", str(target))

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        if self.abandoned.is_set():
            raise CancelledError
        if self._is_async:
            # fsspec's documented name for a method's coroutine. Cancelling one closes its connection.
            coroutine = getattr(self._system, f"_{method}")(self._path, *arguments, **options)
            request = asyncio.run_coroutine_threadsafe(coroutine, self._system.loop)
        else:
            request = in_thread(lambda: getattr(self._system, method)(self._path, *arguments, **options))
        while not wait([request], POLL_SECONDS).done:
            if self.abandoned.is_set():
                request.cancel()
                raise CancelledError
        return request.result()


class _HubRemote(Remote):
    """Hugging Face's file system lists a whole folder before it reads a file of it.

    So a process keeps one instance with its listings, and asks about the one file to learn whether they still hold.
    """

    def __init__(self, system: Any, path: str) -> None:
        account = (os.getpid(), system.endpoint, system.token)
        shared_system, self._listing_lock = _hub_systems.setdefault(account, (system, threading.Lock()))
        super().__init__(shared_system, path, is_async=False)

    def details(self) -> dict[str, Any]:
        try:
            current = dict(self._call("info", refresh=True, expand_info=True))
        except FileNotFoundError as error:
            if error.__cause__:  # the repository is missing, which the file system would remember for good
                self._system.invalidate_cache()
            raise
        with self._listing_lock:  # or shards that open together would each list the folder
            if self._listed_version() != version_of(current):
                self._system.invalidate_cache()
        return current

    def read(self) -> bytes:
        self.details()
        return bytes(self._call("cat_file"))

    def _listed_version(self) -> list[str] | None:
        try:
            return version_of(self._call("info"))
        except FileNotFoundError:
            return None


_hub_systems: dict[tuple[int, str, object], tuple[Any, threading.Lock]] = {}


def remote_at(url: str) -> Remote:
    try:
        from fsspec.asyn import AsyncFileSystem
        from fsspec.core import url_to_fs
    except ImportError:
        raise ImportError(f"reading '{url}' needs fsspec: pip install 'torchdataxx[s3]'") from None
    if url.startswith("hf://"):
        return _HubRemote(*url_to_fs(url, skip_instance_cache=True))
    # A chained URL, as in "simplecache::https://...", names its store last.
    chain, _, protocol = url.partition("://")[0].rpartition("::")
    options = {protocol: _http_options()} if protocol in ("http", "https") else {}
    system, path = url_to_fs(url, **options)
    return Remote(system, path, is_async=not chain and isinstance(system, AsyncFileSystem))


def _http_options() -> dict[str, Any]:
    """aiohttp would end any transfer after five minutes, however well it goes. A timeout of the user's own stays."""
    from fsspec import config, get_filesystem_class

    settings = config.apply_config(get_filesystem_class("http"), {})  # it says what to install if aiohttp is missing
    from aiohttp import ClientTimeout

    timeout = ClientTimeout(total=None, sock_connect=_STALL_SECONDS, sock_read=_STALL_SECONDS)
    return {"client_kwargs": {"timeout": timeout, **(settings.get("client_kwargs") or {})}}
