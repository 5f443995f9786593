"""What the user's compiler and libraries can tell."""

from __future__ import annotations

import functools
import os
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cwrapxx.faults import UsageError
from cwrapxx.scanning.options import ScanOptions


def _run(*command: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"LC_ALL": "C"}
    try:
        done = subprocess.run(command, input="", capture_output=True, text=True, errors="replace", env=environment)
    except FileNotFoundError:
        raise UsageError(f"{command[0]} is not installed") from None
    if done.returncode != 0:
        raise UsageError(f"{shlex.join(command)} failed:\n{done.stderr.strip()}")
    return done


def _compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


@functools.cache
def system_include_dirs() -> list[Path]:
    report = _run(*_compiler(), "-xc++", "-std=c++20", "-E", "-v", "-").stderr
    listed = report.partition("#include <...> search starts here:")[2].partition("End of search list.")[0]
    return [Path(line.strip()).resolve() for line in listed.strip().splitlines()]


def find_header(header: Path, options: ScanOptions) -> Path:
    for folder in (Path(), *options.include_dirs, *system_include_dirs()):
        if (folder / header).is_file():
            return (folder / header).resolve()
    if header.is_dir():
        raise UsageError(f"{header} is a folder; name the headers in it")
    raise UsageError(f"{header} is not a file, and is not on the include path; add its folder with -I")


def include_name(header: Path, options: ScanOptions, beside: Path) -> str:
    """How the glue of a declaration file in the folder `beside` includes it."""
    folders = [folder.resolve() for folder in (*options.include_dirs, *system_include_dirs())]
    names = [header.relative_to(folder) for folder in folders if header.is_relative_to(folder)]
    return min(names, key=lambda name: len(name.parts), default=Path(os.path.relpath(header, beside))).as_posix()


def defined_symbols(options: ScanOptions, headers: Sequence[Path], wanted: set[str]) -> set[str] | None:
    """Those of the libraries that are named; or else of one that is named like a header, and has most of `wanted`."""
    if options.libraries:
        found = {name: _find_library(name, options) for name in options.libraries}
        if absent := next((name for name, path in found.items() if path is None), None):
            raise UsageError(f"there is no lib{absent}.so or lib{absent}.a; add its folder with -L")
        tables = [_symbols_of(path) for path in found.values() if path]
        return {symbol for table in tables for symbol in table} if all(tables) else None
    for name in (headers[0].stem, headers[0].parent.name) if wanted else ():
        library = _find_library(name.removeprefix("lib"), options)
        if library and len((symbols := _symbols_of(library)) & wanted) > len(wanted) / 2:
            return symbols
    return None


def _symbols_of(library: Path) -> set[str]:
    with library.open("rb") as file:
        if file.read(4) not in (b"\x7fELF", b"!<ar"):  # A linker script, which only names other files.
            return set()
    listing = _run("nm", "--defined-only", "-P", "-D" if library.suffix == ".so" else "-g", str(library)).stdout
    return {line.split()[0].partition("@")[0] for line in listing.splitlines() if line}


def _find_library(name: str, options: ScanOptions) -> Path | None:
    files = [f"lib{name}.so", f"lib{name}.a"]
    candidates = [folder / file for folder in options.library_dirs for file in files]
    candidates += [Path(_run(*_compiler(), f"-print-file-name={file}").stdout.strip()) for file in files]
    return next((each for each in candidates if each.is_file()), None)
