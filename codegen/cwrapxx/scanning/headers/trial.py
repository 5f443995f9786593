"""Checks glue with libclang, which is quick since it makes no code."""

from __future__ import annotations

import re
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import pybind11
from clang.cindex import Diagnostic

from cwrapxx.faults import UsageError
from cwrapxx.scanning.headers.parsing import errors_in, parse
from cwrapxx.scanning.options import ScanOptions

_DIRECTIVE = re.compile(r'#line (\d+) "(.*)"')


def compiler_errors(glue: Mapping[str, str], options: ScanOptions) -> dict[int, str]:
    """By the line of the declaration file."""
    units = [name for name in glue if name.startswith(("classes/", "modules/"))]
    flags = ["-w", f"-isystem{sysconfig.get_path('include')}", f"-isystem{pybind11.get_include()}"]
    errors: dict[int, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in glue.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        sources = {str(Path(folder, name).resolve()): text.split("\n") for name, text in glue.items()}
        unit = parse("".join(f'#include "{folder}/{name}"\n' for name in units), options, flags)
        found = errors_in(unit)
        for error in found:
            if line := next(_declared_lines(error, sources), None):
                errors.setdefault(line, error.spelling)
        if found and not errors:
            raise UsageError(f"the headers don't compile beside Python's:\n{found[0].format()}")
    return errors


def _declared_lines(error: Diagnostic, sources: Mapping[str, list[str]]) -> Iterator[int]:
    """The notes of an error in a template lead back to the glue that used it."""
    for place in (error.location, *(note.location for note in error.children)):
        lines = sources.get(str(Path(place.file.name).resolve()) if place.file else "", [])[: place.line - 1]
        for distance, text in enumerate(reversed(lines)):
            if directive := _DIRECTIVE.match(text):
                if directive[2].endswith(".yaml"):
                    yield int(directive[1]) + distance
                break
