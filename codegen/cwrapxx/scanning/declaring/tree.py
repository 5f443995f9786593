"""Declarations as a tree of maps, before they are text."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

FILE_SECTIONS = ("enums", "exceptions", "statuses", "classes", "functions", "constants")


class Unsupported(Exception):
    """Why a declaration of the headers is left out."""


class TypeName(str):
    """Text that names declared types."""


class Quoted(str):
    """Text that would mean something else without quotes."""


class Map(dict[str, Any]):
    note = ""
    """A guess that a person should check."""
    sources: tuple[str, ...] = ()
    """What to blame if it doesn't compile."""

    def with_keys(self, **keys: object) -> Map:
        """Adds those that have a value."""
        self.update({key.rstrip("_"): value for key, value in keys.items() if value})
        return self


def one_or_list(items: Iterable[str]) -> str | list[str]:
    listed = list(dict.fromkeys(items))
    return listed[0] if len(listed) == 1 else listed


def shortest(entry: Map) -> Map | str:
    """A type alone needs no key."""
    return entry["type"] if list(entry) == ["type"] and not entry.note else entry


@dataclass(frozen=True)
class Item:
    """The unit that an update adds, replaces or removes. The members of a class are items of their own."""

    path: tuple[str, ...]
    value: Any
    signatures: tuple[str, ...]
    """The C++ that it was made from."""

    @property
    def cpp(self) -> str:
        """The C++ name that it gives, if any. That of a class is an item of its own."""
        if isinstance(self.value, Map):
            cpp = self.value.get("cpp")
        else:
            cpp = self.value if self.path[-1] == "cpp" and not is_named(self.path) else None
        return cpp if isinstance(cpp, str) else ""


def is_named(path: tuple[str, ...]) -> bool:
    """Sections and names alternate, so a path ends either in a name or in a key of its owner, such as `init`."""
    return len(path) % 2 == 0


def owner_of(path: tuple[str, ...]) -> tuple[str, ...]:
    """Its class, or the file's empty path."""
    return path[:-2] if is_named(path) else path[:-1]


@dataclass
class Plan:
    head: Map = field(default_factory=Map)
    items: list[Item] = field(default_factory=list)
    covered: set[str] = field(default_factory=set)
    """The signatures of the functions that Python can call."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reasons, by signature."""
    counted: set[str] = field(default_factory=set)
    """The signatures of all public functions."""

    def add(self, path: tuple[str, ...], value: object, *signatures: str) -> None:
        self.items.append(Item(path, value, signatures))

    def tracked(self) -> list[Item]:
        """What an update keeps in step."""
        keys = (key for key in ("includes", "namespace", "one_unit") if key in self.head)
        return [*(Item((key,), self.head[key], (f"the file's {key}",)) for key in keys), *self.items]

    def tree(self) -> Map:
        return Map(self.head | assembled(self.items))


def assembled(items: Iterable[Item], depth: int = 0) -> Map:
    """The tree of some items, without the first `depth` steps of their paths."""
    root = Map()
    for item in items:
        *steps, key = item.path[depth:]
        parent = root
        for step in steps:
            parent = parent.setdefault(step, Map())
        parent[key] = item.value
        if isinstance(item.value, Map):  # Its members must not be added to the item itself.
            parent[key] = Map(item.value)
            parent[key].note, parent[key].sources = item.value.note, item.value.sources
    return root
