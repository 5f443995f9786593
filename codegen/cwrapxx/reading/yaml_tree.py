"""YAML as a tree of positioned nodes. Every scalar stays the text that was typed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from cwrapxx import limits
from cwrapxx.faults import DeclarationError, Faults, Position, Text, fault

_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
_QUOTE_IT = "put the value in quotes"
_TOO_DEEP = f"YAML is nested more than {limits.YAML_DEPTH} levels deep"


@dataclass(frozen=True)
class ListNode:
    position: Position
    items: list[Node]


@dataclass(frozen=True)
class MapNode:
    position: Position
    items: dict[Text, Node]


Node = Text | ListNode | MapNode


def is_blank(node: Node) -> bool:
    return isinstance(node, Text) and node.plain and not node


def read_tree(path: Path, faults: Faults) -> Node:
    return parse_tree(_read_text(path), str(path), faults)


def parse_tree(text: str, file: str, faults: Faults) -> Node:
    try:
        return _Builder(file, yaml.parse(text, Loader=_LOADER), faults).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(file, text, error) from None


def _read_text(path: Path) -> str:
    start = Position(str(path))
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise fault(start, f"the file is larger than {limits.FILE_BYTES // 2**20} MiB; split it")
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise fault(start, f"can't read the file: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise fault(start._replace(line=line), "the file is not UTF-8; save it as UTF-8") from None
    if found := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise fault(start._replace(line=line), f"YAML forbids the character {found[0]!r}; save the file as UTF-8 text")
    return text


def _syntax_fault(file: str, text: str, error: yaml.MarkedYAMLError) -> DeclarationError:
    line, column = (error.problem_mark.line, error.problem_mark.column) if error.problem_mark else (0, 0)
    source_line = "".join(text.splitlines()[line : line + 1])
    found = source_line[column : column + 1]
    if "nesting depth" in f"{error.problem}":  # The parser looks ahead, and has a higher limit of its own.
        return fault(Position(file, line + 1, column + 1), _TOO_DEEP)
    if found == "[" and "flow" in (error.context or ""):
        advice = "; inside {...} or [...], quote a type that has brackets, or use block style"
    elif "\t" in source_line[: column + 1]:
        advice = "; indent with spaces, not tabs"
    elif "\xa0" in source_line:
        advice = "; this line has a no-break space, which YAML doesn't count as a space"
    elif source_line.startswith("```"):
        advice = "; remove the Markdown fence"
    elif "escape" in f"{error.problem}" or "hexdecimal" in f"{error.problem}":
        advice = "; use single quotes around text that has backslashes"
    elif found == ":" or "alias" in (error.context or "") or "any token" in f"{error.problem}":
        advice = f"; {_QUOTE_IT}, or check the indentation"
    else:
        advice = ""
    context = f" {error.context}" if error.context else ""
    return fault(Position(file, line + 1, column + 1), f"invalid YAML: {error.problem}{context}{advice}")


class _Anchor(NamedTuple):
    node: Node
    values: int
    height: int


class _Builder:
    """Works from the parser's events, so that limits apply before anything large or deep is built."""

    def __init__(self, file: str, events: Iterator[Any], faults: Faults) -> None:
        self._file = file
        self._events = events
        self._faults = faults
        self._anchors: dict[str, _Anchor] = {}
        self._values = 0
        self._deepest = 0

    def document(self) -> Node:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        roots = (self._node(next(self._events), 1) for _ in starts)
        filled = (root for root in roots if not is_blank(root))
        if (root := next(filled, None)) is None:
            raise fault(Position(self._file), "the file is empty; begin it with 'module: NAME'")
        if (second := next(filled, None)) is not None:
            raise fault(second.position, "a file holds one YAML document; move this one to a file of its own")
        return root

    def _node(self, event: Any, depth: int) -> Node:
        position = Position(self._file, event.start_mark.line + 1, event.start_mark.column + 1)
        if isinstance(event, yaml.AliasEvent):
            if (anchor := self._anchors.get(event.anchor or "")) is None:
                raise fault(position, f"no anchor '&{event.anchor}' comes before this; if it is text, {_QUOTE_IT}")
            self._count(position, anchor.values, depth + anchor.height)
            return anchor.node
        if event.tag is not None:
            raise fault(position, f"YAML reads '{event.tag}' as a tag; {_QUOTE_IT}")
        if event.anchor is None:
            return self._content(event, position, depth)
        values, deepest, self._deepest = self._values, self._deepest, depth
        node = self._content(event, position, depth)
        self._anchors[event.anchor] = _Anchor(node, self._values - values, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return node

    def _content(self, event: Any, position: Position, depth: int) -> Node:
        self._count(position, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            if event.style in ("|", ">"):
                position = position._replace(line=position.line + 1)
            return Text(event.value, position, not event.style)
        children = []
        while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
            children.append(self._node(child, depth + 1))
        if isinstance(event, yaml.SequenceStartEvent):
            return ListNode(position, children)
        return MapNode(position, self._pairs(children))

    def _count(self, position: Position, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > limits.YAML_DEPTH:
            raise fault(position, _TOO_DEEP)
        if self._values > limits.YAML_VALUES:
            raise fault(position, f"with its aliases expanded, the file has more than {limits.YAML_VALUES:,} values")

    def _pairs(self, children: list[Node]) -> dict[Text, Node]:
        pairs: dict[Text, Node] = {}
        own: dict[str, Text] = {}
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text):
                self._faults.add(key.position, f"a key must be text; {_QUOTE_IT}")
            elif key == "<<" and key.plain:
                self._merge(pairs, value)
            elif key in own:
                self._faults.add(key.position, f"duplicate key '{key}'; the first is on line {own[key].position.line}")
            else:
                own[key] = key
                pairs[key] = value
        # A dict keeps the first of two equal keys, which would be the merged one and has the wrong position.
        return {own.get(key, key): value for key, value in pairs.items()}

    def _merge(self, pairs: dict[Text, Node], value: Node) -> None:
        for source in value.items if isinstance(value, ListNode) else [value]:
            if not isinstance(source, MapNode):
                self._faults.add(source.position, "'<<' merges a map or a list of maps")
                continue
            for key, item in source.items.items():
                pairs.setdefault(key, item)
