"""Docstrings, the same in the module and in its stub."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence

from cwrapxx.model import Declaration, Function, Overload


def paragraphs(*parts: str) -> str:
    return "\n\n".join(dict.fromkeys(part for part in parts if part))


def described_parameters(overloads: Iterable[Overload]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((each.name, each.doc) for one in overloads for each in one.parameters if each.doc))


def described_results(overloads: Iterable[Overload]) -> str:
    return paragraphs(*(overload.result.doc for overload in overloads))


def docstring(declared: Declaration) -> str:
    return paragraphs(declared.doc, *declared.examples)


def function_docstring(function: Function, overloads: Sequence[Overload]) -> str:
    return paragraphs(
        function.doc,
        *(overload.doc for overload in overloads),
        _section("Args", "\n".join(f"{name}: {doc}" for name, doc in described_parameters(overloads))),
        _section("Returns", described_results(overloads)),
        *function.examples,
    )


def _section(title: str, text: str) -> str:
    return f"{title}:\n{textwrap.indent(text, '    ')}" if text else ""
