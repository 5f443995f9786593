"""The C++ that both the glue and the C library are written in: text, calls, and the headers that need no Python."""

import functools
from pathlib import Path


@functools.cache
def headers_in(folder: Path) -> dict[str, str]:
    """The files of a back end's runtime, with those that the back ends share."""
    paths = [*(Path(__file__).parent / "runtime").iterdir(), *folder.iterdir()]
    return {path.name: path.read_text("utf-8") for path in sorted(paths, key=lambda path: path.name)}
