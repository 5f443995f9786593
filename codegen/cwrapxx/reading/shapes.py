"""The shape of each key's value, read from the annotations of the entry classes."""

from __future__ import annotations

import dataclasses
import enum
import typing
from types import NoneType
from typing import Any, Literal, NamedTuple

from cwrapxx.faults import Text
from cwrapxx.reading.entries import Entry


class Kind(enum.Enum):
    TEXT = enum.auto()
    FLAG = enum.auto()
    CHOICE = enum.auto()
    LIST = enum.auto()
    MAP = enum.auto()
    ENTRY = enum.auto()
    ANYTHING = enum.auto()


class Shape(NamedTuple):
    kind: Kind
    of: Any = None
    """The choices, the shape of the items, or the entry class."""

    @property
    def takes_list_of_names(self) -> bool:
        return self.kind is Kind.MAP and self.of.kind is Kind.ENTRY and self.of.of.listable


class Key(NamedTuple):
    attribute: str
    shape: Shape
    description: str


_KEYS: dict[type[Entry], dict[str, Key]] = {}


def keys_of(entry: type[Entry]) -> dict[str, Key]:
    if entry not in _KEYS:
        _KEYS[entry] = _read_keys(entry)
    return _KEYS[entry]


def _read_keys(entry: type[Entry]) -> dict[str, Key]:
    annotations = typing.get_type_hints(entry)
    return {
        field.name.rstrip("_"): Key(field.name, _shape_of(annotations[field.name]), field.metadata["description"])
        for field in dataclasses.fields(entry)
        if field.metadata
    }


def _shape_of(annotation: Any) -> Shape:
    origin = typing.get_origin(annotation)
    arguments = [argument for argument in typing.get_args(annotation) if argument is not NoneType]
    if origin is Literal:
        return Shape(Kind.CHOICE, tuple(arguments))
    if origin is tuple:
        return Shape(Kind.LIST, _shape_of(arguments[0]))
    if origin is dict:
        return Shape(Kind.MAP, _shape_of(arguments[1]))
    if arguments:
        return _shape_of(arguments[0]) if len(arguments) == 1 else Shape(Kind.ANYTHING)
    return {Text: Shape(Kind.TEXT), bool: Shape(Kind.FLAG)}.get(annotation) or Shape(Kind.ENTRY, annotation)
