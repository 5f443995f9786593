"""Runs libclang, with the include paths of the user's compiler."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from clang.cindex import Config, Diagnostic, Index, TranslationUnit

from cwrapxx.faults import UsageError
from cwrapxx.scanning.headers.toolchain import system_include_dirs
from cwrapxx.scanning.options import ScanOptions

MAIN_FILE = "cwrapxx-scan.cpp"
FOR_DECLARATIONS = TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
_ERRORS_SHOWN = 20


def parse(source: str, options: ScanOptions, more_flags: Sequence[str] = (), mode: int = 0) -> TranslationUnit:
    flags = ["-std=c++20", "-nostdinc", "-ferror-limit=0", "-DNDEBUG", "-Wno-register", *more_flags]
    flags += [f"-I{folder}" for folder in options.include_dirs]
    flags += [f"-D{definition}" for definition in options.definitions]
    # A compiler's own headers, such as its intrinsics, suit only itself. So clang's take their place, and they go last.
    own = [folder for folder in system_include_dirs() if (folder / "stddef.h").exists()]
    folders = [f"{Config.resource_dir}/include" if folder in own else folder for folder in system_include_dirs()]
    flags += [f"-isystem{folder}" for folder in (*folders, *own)]
    unit: TranslationUnit = Index.create().parse(MAIN_FILE, flags, [(MAIN_FILE, source)], mode)
    return unit


def including(headers: Iterable[Path | str], *, extern_c: bool) -> str:
    lines = "".join(f'#include "{header}"\n' for header in headers)
    return f'extern "C" {{\n{lines}}}\n' if extern_c else lines


def errors_in(unit: TranslationUnit) -> list[Diagnostic]:
    """They don't keep the unit alive, and are of no use without it."""
    return [each for each in unit.diagnostics if each.severity >= Diagnostic.Error]


def require_no_errors(unit: TranslationUnit) -> None:
    if errors := errors_in(unit):
        messages = [re.sub(rf"^{MAIN_FILE}:\d+:\d+: ", "", each.format()) for each in errors[:_ERRORS_SHOWN]]
        raise UsageError("\n".join(["the headers don't compile as C++20:", *messages]))
