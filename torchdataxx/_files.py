"""Users' paths, files that appear whole or not at all, and locks between processes."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL_FILES = ".*.partial"


def expanded(path: str | os.PathLike[str]) -> Path:
    """With the home folder for `~`. Unlike `Path.expanduser`, it takes `~draft.txt` for a file's name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_atomically(path: Path, pieces: Iterable[Any]) -> None:
    """Whoever has the old file mapped goes on seeing the old file."""
    # Writing to a link changes the file behind it.
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write '{path}': it is not a regular file")
    partial = target.with_name(PARTIAL_FILES.replace("*", os.urandom(8).hex()))
    try:
        with partial.open("xb", buffering=1 << 16) as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Holds a lock file against other threads and processes. Unless it may `wait`, it raises BlockingIOError."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield
        finally:
            # Closing isn't enough: a child that was forked meanwhile shares the lock.
            fcntl.flock(file, fcntl.LOCK_UN)
