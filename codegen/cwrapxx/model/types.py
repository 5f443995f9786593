"""Type expressions. A name in one is looked up in `Extension.types`."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass


class Form(enum.Enum):
    NAMED = "named"
    LIST = "list"
    SET = "set"
    DICT = "dict"
    TUPLE = "tuple"
    OPEN_TUPLE = "tuple[T, ...]"
    UNION = "|"
    CALLABLE = "Callable"
    ITERATOR = "Iterator"
    SHARED = "Shared"
    UNIQUE = "Unique"
    ARRAY = "NDArray"


class Builtin(enum.Enum):
    """What a built-in type's values are."""

    NONE = enum.auto()
    BOOL = enum.auto()
    INTEGER = enum.auto()
    ADDRESS = enum.auto()
    REAL = enum.auto()
    COMPLEX = enum.auto()
    TEXT = enum.auto()
    BYTES = enum.auto()
    PATH = enum.auto()
    DURATION = enum.auto()
    TIME = enum.auto()
    BUFFER = enum.auto()
    OBJECT = enum.auto()


class Order(enum.Enum):
    C = "C"
    F = "F"
    STRIDED = "strided"


@dataclass(frozen=True, kw_only=True)
class Array:
    dtype: str
    """NumPy's name for its numbers."""
    element: str
    """C++'s."""
    shape: tuple[int | str | None, ...] | None = None
    """Each size is fixed, shared by name, or free. Without a shape, the rank is free too."""
    order: Order = Order.C
    writable: bool = False

    @property
    def names(self) -> list[str]:
        return [size for size in self.shape or () if isinstance(size, str)]


class Direction(enum.Enum):
    IN = "an argument"
    OUT = "a result"

    @property
    def opposite(self) -> Direction:
        return Direction.OUT if self is Direction.IN else Direction.IN


@dataclass(frozen=True)
class Type:
    name: str = ""
    form: Form = Form.NAMED
    items: tuple[Type, ...] = ()
    """What is between the brackets or the bars. A callable's result comes last."""
    array: Array | None = None

    @staticmethod
    def of(form: Form, *items: Type) -> Type:
        return Type("", form, items)

    @property
    def optional_of(self) -> Type | None:
        """The `T` of `T | None`."""
        if self.form is Form.UNION and len(self.items) == 2 and NONE in self.items:
            return self.items[self.items[0] == NONE]
        return None

    @property
    def core(self) -> Type:
        """The type without `| None`, `Shared` or `Unique`."""
        inner = self.optional_of or self
        return inner.items[0] if inner.form in (Form.SHARED, Form.UNIQUE) else inner

    def parts(self, direction: Direction) -> Iterator[tuple[Type, Direction]]:
        """Its items, each with the way that its values travel. A callback's arguments go against the callback."""
        for place, item in enumerate(self.items, 1):
            reverses = self.form is Form.CALLABLE and place < len(self.items)
            yield item, direction.opposite if reverses else direction

    def walk(self, direction: Direction) -> Iterator[tuple[Type, Direction]]:
        yield self, direction
        for item, item_direction in self.parts(direction):
            yield from item.walk(item_direction)


NONE = Type("None")
