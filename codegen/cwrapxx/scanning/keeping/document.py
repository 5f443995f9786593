"""A declaration file that is changed in place, so that every other byte stays as it was."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from cwrapxx.faults import Faults, Text, UsageError
from cwrapxx.reading.yaml_tree import MapNode, Node, is_blank, parse_tree
from cwrapxx.scanning import layout
from cwrapxx.scanning.declaring.tree import Map, is_named

_LINE = re.compile(r".*?(?:\r\n|[\r\n\x85\u2028\u2029])|.+", re.DOTALL)  # YAML's own line breaks.

Path = tuple[str, ...]
CppNames = Mapping[Path, Collection[str]]
"""How C++ spells or spelled an entry, where that is not its key."""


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

    @property
    def namespace(self) -> str:
        return _text_at(self._root, "namespace")

    def find(self, path: Path, cpp_names: CppNames) -> Found | None:
        return next(self.find_all(path, cpp_names), None)

    def find_all(self, path: Path, cpp_names: CppNames) -> Iterator[Found]:
        """The entry of that key, and then those that a person has renamed, copied or made properties."""
        if not path:
            yield Found(Text("", self._root.position), self._root)
            return
        if not is_named(path):
            parent = self.find(path[:-1], cpp_names)
            yield from (each for each in _children(parent) if each.key == path[-1])
            return
        *owner, section, name = path
        sections = [section, "properties"] if section in ("methods", "fields") else [section]
        entries = [each for key in sections for each in _children(self.find((*owner, key), cpp_names))]
        yield from (each for each in entries if each.key == name)
        wanted = set(map(self._unqualified, cpp_names.get(path) or [name]))
        for each in entries:
            named = (_text_at(each.value, key) for key in ("cpp", "setter"))
            if each.key != name and any(cpp and self._unqualified(cpp) in wanted for cpp in named):
                yield each

    def _unqualified(self, cpp: str) -> str:
        """`::lib::f`, `lib::f` and `(f)` are all `f` in a file whose namespace is `lib`."""
        return re.sub(rf"(?<![\w:>])(::)?({re.escape(self.namespace)}::)?", "", cpp.strip("()")).replace(" ", "")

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


def _children(parent: Found | None) -> list[Found]:
    items = parent.value.items if parent and isinstance(parent.value, MapNode) else {}
    return [Found(key, value) for key, value in items.items()]


def _text_at(node: Node, name: str) -> str:
    text = next((value for key, value in node.items.items() if key == name), "") if isinstance(node, MapNode) else ""
    return str(text) if isinstance(text, str) else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _has_content(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")
