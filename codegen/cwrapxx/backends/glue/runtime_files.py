"""The runtime's sources, which are copied into the output, and which of them some code needs."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from pathlib import Path

from cwrapxx.backends.cpp import headers_in

# The runtime is formatted so that just what is at namespace scope starts a line. A forward declaration doesn't count.
_DECLARATION = re.compile(
    r"^(?:(?:struct|class|enum class|using|concept|#define|inline constexpr \S+) (\w+)\b(?!;)|[^\s/#].*?(\w+)\()",
    re.MULTILINE,
)
_USE = re.compile(r"\bcwrapxx::(\w+)|\b(CWRAPXX_\w+)\b")
_INCLUDE = re.compile(r'^#include "(?:\.\./)*cwrapxx/(\w+)\.h"', re.MULTILINE)
_IN_CORE = """
    base call complex_numbers containers enums errors filled gil internals numbers paths probes pybind records scope
    sizes text unions
"""
_APART = ("ndarrays", "clocks")


def runtime_files() -> dict[str, str]:
    return headers_in(Path(__file__).parents[2] / "runtime")


def headers_for(code: str) -> list[str]:
    """Most of a small file's compile time goes to the standard headers behind these, so none is included idly."""
    by_name = _headers_by_name()
    headers = {by_name.get(name or macro, "runtime.h") for name, macro in set(_USE.findall(code))}
    if re.search(r"\b(py|pybind11)::", code):
        headers.add("pybind.h")
    return sorted(headers or {"base.h"})


def sources_for(glue: Iterable[str]) -> list[str]:
    """An extension compiles only the parts of the runtime that its glue includes."""
    included = {name for code in glue for name in _INCLUDE.findall(code)}
    is_core_enough = included <= {*_IN_CORE.split(), "clocks"}
    return ["core.cpp" if is_core_enough else "runtime.cpp", *(f"{name}.cpp" for name in _APART if name in included)]


@functools.cache
def _headers_by_name() -> dict[str, str]:
    headers = ((file, text) for file, text in runtime_files().items() if file.endswith(".h"))
    return {"".join(names): file for file, text in headers for names in _DECLARATION.findall(text)}
