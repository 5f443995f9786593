"""A tree of declarations as YAML: on one line what fits on one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from cwrapxx.scanning.declaring.tree import FILE_SECTIONS, Map, Quoted

SECTIONS = (*FILE_SECTIONS, "methods", "fields", "properties")
_WIDTH = 120
_PLAIN = re.compile(r"(?:[\w(/.]|-\d)(?:[^:#\s]|:(?=\S)|(?<! )#| (?=\S))*")


class Line(NamedTuple):
    text: str
    path: tuple[str, ...]
    sources: tuple[str, ...]


def document(root: Map) -> list[Line]:
    lines: list[Line] = []
    for key, value in root.items():
        lines += [Line("", (), ())] if key in SECTIONS else []
        lines += entry((key,), value)
    return lines


def text_of(lines: Iterator[Line] | list[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def entry(path: tuple[str, ...], value: object, sources: tuple[str, ...] = ()) -> Iterator[Line]:
    """Its key is the last of `path`, and is not indented."""
    yield from _node(f"{_scalar(path[-1])}:", path, value, sources)


def flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(flow, value))}]"
    text = _scalar(value)
    return _quoted(text) if re.search(r"[][{},?]", text) and not text.startswith('"') else text


def _node(head: str, path: tuple[str, ...], value: object, sources: tuple[str, ...]) -> Iterator[Line]:
    note = f"  # Check: {value.note}." if isinstance(value, Map) and value.note else ""
    sources = value.sources or sources if isinstance(value, Map) else sources
    if not isinstance(value, dict | list):
        yield Line(f"{head} {_scalar(value)}", path, sources)
    elif value == {} and path[-1] not in ("init", "overloads"):
        yield Line(head + note, path, sources)
    elif not value or (not _is_always_block(path, value) and 2 * len(path) + len(head + flow(value) + note) < _WIDTH):
        yield Line(f"{head} {flow(value)}{note}", path, sources)
    else:
        if isinstance(value, dict):
            inner = [line for key, item in value.items() for line in entry((*path, key), item, sources)]
        else:
            inner = [line for item in value for line in _node("-", path, item, sources)]
        if head == "-":
            yield Line(f"- {inner.pop(0).text}{note}", path, sources)
        else:
            yield Line(head + note, path, sources)
        yield from (line._replace(text=f"  {line.text}") for line in inner)


def _is_always_block(path: tuple[str, ...], value: object) -> bool:
    """An update adds lines to sections and classes."""
    if isinstance(value, list):
        return path[-1] == "overloads"
    is_section = len(path) % 2 == 1 and path[-1] in SECTIONS
    is_class = len(path) % 2 == 0 and path[-2] == "classes"
    is_long = isinstance(value, dict) and ("overloads" in value or {"doc", "args"} <= value.keys())
    return is_section or is_class or is_long


def _scalar(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    return text if _PLAIN.fullmatch(text) and not isinstance(value, Quoted) else _quoted(text)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())
