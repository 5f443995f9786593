"""Small pieces of C++ source."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from cwrapxx.faults import Position, Text

_BACK_TO_GLUE = "#line back"
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "?": "\\?"}
_RAW_STRING = re.compile(r'R"([^(\s]{0,16})\((.*?)\)\1"', re.DOTALL)
_NEEDS_ESCAPE = re.compile(r'[\\"]|(?<=\?)\?|[^ -~]')  # `??` could start a trigraph.


def literal(text: str) -> str:
    def escape(found: re.Match[str]) -> str:
        if found[0] in _ESCAPES or found[0].isprintable():
            return _ESCAPES.get(found[0], found[0])
        return "".join(f"\\{byte:03o}" for byte in found[0].encode(errors="replace"))

    return f'"{_NEEDS_ESCAPE.sub(escape, text)}"'


def doc_literal(doc: str) -> str:
    """One literal for each paragraph's line, which the compiler joins."""
    return "\n".join(map(literal, re.findall(r"[^\n]+\n*|\n+", doc))) if doc else "nullptr"


def expression(code: str) -> str:
    """Inline C++, made safe to be followed by more on its line."""
    code = code.strip().removesuffix(";")
    return f"{code}\n" if "//" in code.rpartition("\n")[2] else code


def statements(code: str) -> str:
    code = expression(code)
    return code if code.rstrip().endswith("#endif") else f"{code};"


def words(codes: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(codes)))


def position_of(code: str, fallback: Position) -> Position:
    return code.position if isinstance(code, Text) else fallback


def attributed(code: str, position: Position) -> str:
    """Code whose compiler errors point to a line of a declaration file."""
    return f"#line {position.line} {literal(Path(position.file).name)}\n{code}\n{_BACK_TO_GLUE}"


def indented(code: str, width: int) -> str:
    """Indents all but directives. Code with a raw string is left alone, since the indentation would become its text."""
    if any("\n" in text for _, text in _RAW_STRING.findall(code)):
        return code
    return "\n".join(line if line.startswith("#") or not line else " " * width + line for line in code.split("\n"))


def numbered(source: str, path: str) -> str:
    """Completes the directives that end attributed code, now that their lines are known."""
    lines = source.split("\n")
    for place, line in enumerate(lines):
        if line == _BACK_TO_GLUE:
            lines[place] = f"#line {place + 2} {literal(path)}"
    return "\n".join(lines)


def guarded(code: str, condition: str) -> str:
    return f"#if {condition}\n{code}\n#endif" if condition else code


def qualified(name: str, namespace: str) -> str:
    return f"{namespace}::{name}" if namespace else f"::{name}"


def identifier(type_name: str) -> str:
    """A declared type's name in C++ and in file names. The suffix keeps it clear of keywords and macros."""
    return f"{type_name.replace('.', '__')}_t"
