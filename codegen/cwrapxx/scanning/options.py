"""What to scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class ScanOptions:
    headers: Sequence[Path] = ()
    """Files, or names as `#include` takes them."""
    module: str = ""
    public_name: str = ""
    namespace: str = ""
    include_dirs: Sequence[Path] = ()
    definitions: Sequence[str] = ()
    library_dirs: Sequence[Path] = ()
    libraries: Sequence[str] = ()
    """Where these are given, a function that none of them defines is left out."""
    pep8: bool = False
    extern_c: bool = False
    """The headers are C, and lack `extern "C"`."""
