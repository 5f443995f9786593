"""The steps from files to outputs: read, resolve, run the passes, run the back ends."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from cwrapxx.backends import BUILTIN_BACKENDS
from cwrapxx.backends.c import C_ABI, has_c_library
from cwrapxx.faults import DeclarationError, Faults, UsageError
from cwrapxx.model import Extension
from cwrapxx.model.builtin_types import BUILTIN_TYPES
from cwrapxx.output import Output
from cwrapxx.passes import BUILTIN_PASSES
from cwrapxx.plugins import Plugin
from cwrapxx.reading import read_file
from cwrapxx.resolving import resolve_extension

_BUILTIN = Plugin(types=BUILTIN_TYPES, passes=BUILTIN_PASSES, backends=BUILTIN_BACKENDS)


def load(declarations: Iterable[str | PathLike[str]], plugins: Sequence[Plugin] = ()) -> Extension:
    """The model of some declaration files, or of the YAML files in some folders."""
    faults = Faults()
    try:
        entries = faults.every(read_file, ((path, faults) for path in declaration_files(declarations)))
        records = [record for plugin in (_BUILTIN, *plugins) for record in plugin.types]
        extension = resolve_extension(entries, records, faults)
    except DeclarationError:
        faults.raise_any()
        raise
    # The built-in passes come last, so that they expand and check what the others add.
    for plugin in (*plugins, _BUILTIN):
        for run in plugin.passes:
            extension = run(extension, faults)
    faults.raise_any()
    return extension


def render(extension: Extension, plugins: Sequence[Plugin] = ()) -> Output:
    backends = {folder: backend for plugin in (_BUILTIN, *plugins) for folder, backend in plugin.backends.items()}
    files = {f"{folder}/{name}": text for folder, run in backends.items() for name, text in run(extension).items()}
    return Output(files, list(backends))


def plugins_for(out: Path, plugins: Sequence[Plugin]) -> Sequence[Plugin]:
    """A C library that is already there is kept up to date too, since it would otherwise go stale unseen."""
    return [*plugins, C_ABI] if has_c_library(out) else plugins


def generate(
    declarations: Iterable[str | PathLike[str]], out: str | PathLike[str], plugins: Sequence[Plugin] = ()
) -> Extension:
    """Brings the outputs under `out` up to date."""
    extension = load(declarations, plugins)
    render(extension, plugins_for(Path(out), plugins)).write(Path(out))
    return extension


def declaration_files(given: Iterable[str | PathLike[str]]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, given):
        files += sorted([*path.glob("*.yaml"), *path.glob("*.yml")]) if path.is_dir() else [path]
    if not files:
        raise UsageError("there are no declaration files; name some, or a folder that holds *.yaml")
    return list(dict.fromkeys(files))
