"""A declaration file that is changed in place, so that every other byte stays as it was."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from cwrapxx.faults import Faults, Text, UsageError
from cwrapxx.reading.yaml_tree import MapNode, Node, is_blank, parse_tree
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.tree import Map

_LINE = re.compile(r".*?(?:\r\n|[\r\n\x85\u2028\u2029])|.+", re.DOTALL)  # YAML's own line breaks.

Path = tuple[str, ...]


@dataclass(frozen=True)
class Found:
    key: Text
    value: Node


class Document:
    def __init__(self, text: str, name: str) -> None:
        self._name = name
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._lines: list[str] = _LINE.findall(text.removeprefix(self._mark))
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._parse()

    @property
    def text(self) -> str:
        return self._mark + "".join(self._lines)

    def _parse(self) -> None:
        faults = Faults()
        root = parse_tree("".join(self._lines), self._name, faults)
        faults.raise_any()
        if not isinstance(root, MapNode):
            raise UsageError(f"{self._name} is not a declaration file")
        self._root = root

    def find(self, path: Path, cpp_names: dict[Path, str]) -> Found | None:
        """An entry that a person has renamed is known by its `cpp`."""
        found = Found(Text("", self._root.position), self._root)
        for depth, step in enumerate(path, 1):
            items = found.value.items if isinstance(found.value, MapNode) else {}
            key = next((key for key in items if key == step), None)
            if key is None and depth % 2 == 0:
                cpp = cpp_names.get(path[:depth], step)
                key = next((key for key, value in items.items() if cpp_of(value) == cpp), None)
            if key is None:
                return None
            found = Found(key, items[key])
        return found

    def lines_of(self, found: Found) -> str:
        """As `layout` would give them, if nobody has edited them."""
        lines = (line.rstrip() + "\n" for line in self._lines[self._span(found.key)])
        return textwrap.dedent("".join(lines))

    def text_outside(self, found: Found) -> str:
        span = self._span(found.key)
        return "".join(self._lines[: span.start] + self._lines[span.stop :])

    def replace(self, found: Found, path: Path, value: object) -> None:
        self._splice(self._span(found.key), self._laid_out(path, value, found.key.position.column - 1))

    def remove(self, found: Found) -> None:
        self._splice(self._span(found.key), [])

    def add(self, parent: Found, path: Path, value: object) -> None:
        """As the last entry of `parent`."""
        node = parent.value
        if is_blank(node):
            end = self._span(parent.key).stop
            self._splice(slice(end, end), self._laid_out(path, value, parent.key.position.column + 1))
            return
        line, column = node.position.line - 1, node.position.column - 1
        if not isinstance(node, MapNode) or node.position < parent.key.position:
            raise UsageError(f"{parent.key.position}: can't add '{path[-1]}' here; write '{parent.key}' out as a map")
        if opening := re.match(r"(&\S+\s+)?\{", self._lines[line][column:]):
            text, at = self._lines[line], column + opening.end()
            added = layout.flow(Map({path[-1]: value}))[1:-1] + (", " if node.items else "")
            self._splice(slice(line, line + 1), [text[:at] + added + text[at:]])
            return
        last = max(node.items, key=lambda key: key.position)
        end = self._span(last if parent.key == "" else parent.key).stop
        inner = self._lines[self._span(parent.key)][1:] if parent.key else []
        indent = next((_indent(each) for each in inner if _has_content(each)), last.position.column - 1)
        gap = [self._newline] if len(path) == 1 else []
        self._splice(slice(end, end), gap + self._laid_out(path, value, indent))

    def _laid_out(self, path: Path, value: object, indent: int) -> list[str]:
        return [" " * indent + line.text + self._newline for line in layout.entry(path, value)]

    def _span(self, key: Text) -> slice:
        """The key's line, and those that are indented under it."""
        start = key.position.line - 1
        indent, stop = _indent(self._lines[start]), start + 1
        for place, line in enumerate(self._lines[stop:], stop):
            is_inside = _indent(line) > indent or (_indent(line) == indent and line.lstrip().startswith("- "))
            if line.strip() and is_inside:
                stop = place + 1
            elif _has_content(line):
                break
        return slice(start, stop)

    def _splice(self, span: slice, lines: list[str]) -> None:
        if span.start == len(self._lines) and not self._lines[-1].endswith(("\n", "\r")):
            self._lines[-1] += self._newline
        self._lines[span] = lines
        self._parse()


def cpp_of(node: Node) -> str:
    cpp = next((value for key, value in node.items.items() if key == "cpp"), "") if isinstance(node, MapNode) else ""
    return cpp if isinstance(cpp, str) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")
