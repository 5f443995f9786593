"""Listing a tree of folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from torchdataxx.corpora._manifest import fault, is_text


def walk(root: Path) -> Iterator[tuple[str, list[str]]]:
    """Each folder as a prefix such as "a/b/", with its files' names in order. Hidden ones are left out.

    Links are followed, and a folder that several of them lead to is visited once.
    """
    seen, pending = set(), [""]
    while pending:
        prefix = pending.pop()
        status = (root / prefix).stat()
        if (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(root / prefix) as entries:
            is_folder = {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}
        if not is_text("".join(is_folder)):
            name = next(name for name in is_folder if not is_text(name))
            raise fault(root / prefix, 0, f"the name {os.fsencode(name)!r} is not UTF-8; rename it")
        names = sorted(is_folder)
        pending += (f"{prefix}{name}/" for name in reversed(names) if is_folder[name])
        yield prefix, [name for name in names if not is_folder[name]]
