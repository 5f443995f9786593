"""Checks a YAML tree against the entry classes, and fills them."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, TypeVar

from cwrapxx.faults import Faults, Position, Text, fault, suggest
from cwrapxx.reading.entries import Entry
from cwrapxx.reading.shapes import Kind, Shape, keys_of
from cwrapxx.reading.yaml_tree import ListNode, MapNode, Node, is_blank

E = TypeVar("E", bound=Entry)

TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SYNONYMS = {"constructor": "init", "getter": "cpp", "arguments": "args", "params": "args", "description": "doc"}


def decode(entry: type[E], node: Node, faults: Faults, position: Position | None = None) -> E:
    """`position` is that of the entry's name, which is where a person looks for it."""
    items: dict[Text, Node] = {}
    if isinstance(node, MapNode):
        items = node.items
    elif isinstance(node, Text) and node and entry.shorthand:
        items = {Text(entry.shorthand, node.position): node}
    elif not is_blank(node):
        raise fault(node.position, f"expected {entry.noun}: a map of keys, not {_describe(node)}")

    keys = keys_of(entry)
    values: dict[str, Any] = {}
    given = {}
    for name, item in items.items():
        if (key := keys.get(name)) is None:
            advice = _advice(name, keys)
            if is_blank(item) and " " in name:
                advice = "; inside {...}, quote text that has a comma, and put a space after each colon"
            faults.add(name.position, f"unknown key '{name}' in {entry.noun}{advice}")
        elif (value := faults.attempt(_value, key.shape, name, item, faults)) is not None:
            values[key.attribute] = value
            given[key.attribute] = name.position
    return entry(position=position or node.position, given=given, faulty=len(values) < len(items), **values)


def _advice(unknown: str, keys: Collection[str]) -> str:
    if _SYNONYMS.get(unknown) in keys:
        return f"; did you mean '{_SYNONYMS[unknown]}'?"
    if unknown in ("libraries", "sources"):
        return "; give them to 'cwrapxx build' with -l and --source, or in CMake"
    return suggest(unknown, keys, listing=True)


def _value(shape: Shape, name: Text, node: Node, faults: Faults) -> object:
    match shape.kind:
        case Kind.TEXT:
            return _text(name, node)
        case Kind.FLAG:
            if (truth := TRUTH.get(_text(name, node).lower())) is None:
                raise fault(node.position, f"'{name}' is true or false, not '{node}'")
            return truth
        case Kind.CHOICE:
            word = _text(name, node).lower()
            word = str(TRUTH[word]).lower() if word in TRUTH else word
            if word not in shape.of:
                raise fault(node.position, f"'{name}' can't be '{node}'{suggest(word, shape.of, listing=True)}")
            return word
        case Kind.LIST:
            items = node.items if isinstance(node, ListNode) else [] if is_blank(node) else [node]
            return faults.each(_value, ((shape.of, Text(name, item.position), item, faults) for item in items))
        case Kind.MAP:
            pairs = _pairs(shape, name, node, faults).items()
            decoded = ((key, faults.attempt(_value, shape.of, key, item, faults)) for key, item in pairs)
            return {key: value for key, value in decoded if value is not None}
        case Kind.ENTRY:
            return decode(shape.of, node, faults, name.position)
        case Kind.ANYTHING:
            return node


def _text(name: Text, node: Node) -> Text:
    if not isinstance(node, Text):
        raise fault(node.position, f"'{name}' takes text, not {_describe(node)}; if this is text, put it in quotes")
    if is_blank(node):
        raise fault(name.position, f"'{name}' has no value; quote text that starts with '#' or '&'")
    if "\0" in node:
        raise fault(node.position, f"'{name}' holds a null character")
    return node


def _pairs(shape: Shape, name: Text, node: Node, faults: Faults) -> dict[Text, Node]:
    if isinstance(node, MapNode):
        return node.items
    if is_blank(node) or (isinstance(node, ListNode) and not node.items):
        return {}
    if not (shape.takes_list_of_names and isinstance(node, ListNode)):
        raise fault(node.position, f"'{name}' takes a map such as {{name: ...}}, not {_describe(node)}")
    pairs: dict[Text, Node] = {}
    for item in faults.each(_text, ((name, item) for item in node.items)):
        if item in pairs:
            faults.add(item.position, f"'{item}' is listed twice")
        pairs[item] = Text("", item.position)
    return pairs


def _describe(node: Node) -> str:
    return f"the text {node[:40]!r}" if isinstance(node, Text) else "a list" if isinstance(node, ListNode) else "a map"
