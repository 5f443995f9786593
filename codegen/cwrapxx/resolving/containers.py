"""The key `container`: a class for a C++ container gets the members in containers.yaml."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from cwrapxx.faults import Text, fault
from cwrapxx.model import Class, Direction, Form, Function, Language, Overload, Record, Role, Type
from cwrapxx.reading.decoding import decode
from cwrapxx.reading.entries import ClassEntry
from cwrapxx.reading.yaml_tree import ListNode, MapNode, Node, read_tree
from cwrapxx.resolving.context import Context
from cwrapxx.resolving.functions import resolve_initializer, resolve_method

_TEMPLATES = Path(__file__).with_suffix(".yaml")


def container_methods(text: Text, owner: Class, context: Context) -> tuple[Function, ...]:
    type_ = context.type(text)
    if type_.form not in (Form.LIST, Form.DICT):
        raise fault(text.position, "'container' is a list[T] or a dict[K, V]")
    templates = read_tree(_TEMPLATES, context.faults)
    assert isinstance(templates, MapNode)
    template = templates.items[Text(type_.form.value, text.position)]
    entry = decode(ClassEntry, _typed_at(template, text, owner), context.faults)
    assert entry.init is not None
    inside = replace(context, variables={"Key": type_.items[0], "Item": type_.items[-1]}, keyword_aliases={})
    methods = [
        resolve_initializer(entry.init, owner, inside),
        *(resolve_method(key, each, owner, inside) for key, each in entry.methods.items()),
    ]
    return tuple(replace(each, overloads=(_adapted(each, type_, context),)) for each in methods)


def _typed_at(node: Node, place: Text, owner: Class) -> Node:
    """The template as if the user had typed it, so that errors point to their line."""
    if isinstance(node, Text):
        return _text_at(node, place, owner)
    if isinstance(node, ListNode):
        return ListNode(place.position, [_typed_at(item, place, owner) for item in node.items])
    items = {_text_at(key, place, owner): _typed_at(item, place, owner) for key, item in node.items.items()}
    return MapNode(place.position, items)


def _text_at(text: Text, place: Text, owner: Class) -> Text:
    return Text(text.replace("CONTAINER", owner.cpp), place.position, text.plain)


def _adapted(method: Function, container: Type, context: Context) -> Overload:
    (overload,) = method.overloads
    parts = [context.types.get(part.name) for part, _ in container.walk(Direction.IN)]
    result = replace(overload.result, frozen=method.name == "__getitem__")
    if not isinstance(context.types.get(container.items[-1].name), Class):
        result = replace(result, ownership="")
    # Nothing says what a record points into, and keeping every one would leak.
    has_records = any(isinstance(part, Record) and not part.builtin for part in parts)
    is_storing = method.name not in ("__getitem__", "__contains__", "__delitem__") and not has_records
    stores = tuple(each.name for each in overload.with_role(Role.INPUT) if is_storing and each.cpp_type)
    return replace(overload, result=result, stores=stores, languages=Language.PYTHON)
