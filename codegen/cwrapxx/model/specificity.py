"""Which types and signatures take all the values that others do."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from cwrapxx.model.api import Alias, Class, NamedType, Record
from cwrapxx.model.signatures import Argument, Overload, Passing
from cwrapxx.model.types import Array, Builtin, Form, Type

T = TypeVar("T")

_SEQUENCES = (Form.LIST, Form.OPEN_TUPLE)


class Specificity:
    def __init__(self, types: Mapping[str, NamedType]) -> None:
        self._types = types
        self._known: dict[tuple[Type, Type], bool] = {}

    def takes(self, wide: Type, narrow: Type) -> bool:
        """Whether an argument of type `wide` takes every value that one of type `narrow` does."""
        if (wide, narrow) not in self._known:
            self._known[wide, narrow] = True  # Assumed while it is worked out, which ends recursive aliases.
            self._known[wide, narrow] = self._takes(wide, narrow)
        return self._known[wide, narrow]

    def is_narrower(self, first: Type, second: Type) -> bool:
        return self.takes(second, first) and not self.takes(first, second)

    def covers(self, wide: Overload, narrow: Overload) -> bool:
        """Whether `wide` takes every call that `narrow` does."""
        pairs = _counterparts(narrow, wide)
        matched = {other.name for _, other in pairs}
        return (
            len(pairs) == len(narrow.parameters)
            and all(not other.required for other in wide.parameters if other.name not in matched)
            and all(_given_alike(own, other) and self.takes(other.type, own.type) for own, other in pairs)
        )

    def goes_before(self, first: Overload, second: Overload) -> bool:
        types = [(own.type, other.type) for own, other in _counterparts(first, second)]
        if any(self.is_narrower(other, own) for own, other in types):
            return False
        if any(self.is_narrower(own, other) for own, other in types):
            return True
        return self.covers(second, first) and not self.covers(first, second)

    def _takes(self, wide: Type, narrow: Type) -> bool:
        if wide == narrow or self._is_object(wide):
            return True
        if (wide, narrow) != (bare := (self._bare(wide), self._bare(narrow))):
            return self.takes(*bare)
        if narrow.form is Form.UNION:
            return all(self.takes(wide, item) for item in narrow.items)
        if wide.form is Form.UNION:
            return any(self.takes(item, narrow) for item in wide.items)
        if wide.form is narrow.form is Form.NAMED:
            return self._takes_named(self._types[wide.name], self._types[narrow.name])
        if wide.array and narrow.array:
            return _takes_array(wide.array, narrow.array)
        if wide.form is narrow.form is Form.CALLABLE:
            return True  # A callable's signature can't be seen at run time.
        if wide.form in _SEQUENCES and narrow.form in (wide.form, Form.TUPLE, Form.OPEN_TUPLE):
            return all(self.takes(wide.items[0], item) for item in narrow.items)
        alike = wide.form is narrow.form and len(wide.items) == len(narrow.items)
        return alike and all(map(self.takes, wide.items, narrow.items))

    def _is_object(self, type_: Type) -> bool:
        return isinstance(record := self._types.get(type_.name), Record) and record.builtin is Builtin.OBJECT

    def _bare(self, type_: Type) -> Type:
        if isinstance(alias := self._types.get(type_.name), Alias):
            return alias.target
        return type_.items[0] if type_.form in (Form.SHARED, Form.UNIQUE) else type_

    def _takes_named(self, wide: NamedType, narrow: NamedType) -> bool:
        if isinstance(narrow, Class):
            return any(self.takes(Type(wide.name), Type(base)) for base in narrow.bases)
        if not isinstance(wide, Record) or not isinstance(narrow, Record):
            return False
        if wide.bounds and narrow.bounds:
            return wide.bounds[0] <= narrow.bounds[0] and narrow.bounds[1] <= wide.bounds[1]
        return narrow.builtin in wide.also_takes


def _takes_array(wide: Array, narrow: Array) -> bool:
    if wide.dtype != narrow.dtype or (wide.writable and not (narrow.writable and wide.order is narrow.order)):
        return False
    if wide.shape is None or narrow.shape is None:
        return wide.shape is None
    if len(wide.shape) != len(narrow.shape):
        return False
    return all(own == other for own, other in zip(wide.shape, narrow.shape, strict=True) if isinstance(own, int))


def ordered(items: Sequence[T], goes_before: Callable[[T, T], bool]) -> list[T]:
    """The items in their given order, except where one must go before another."""
    waiting = {
        place: {other for other, earlier in enumerate(items) if other != place and goes_before(earlier, item)}
        for place, item in enumerate(items)
    }
    result = []
    while waiting:
        ready = (place for place, earlier in waiting.items() if waiting.keys().isdisjoint(earlier))
        place = next(ready, min(waiting))
        del waiting[place]
        result.append(items[place])
    return result


def _counterparts(overload: Overload, other: Overload) -> list[tuple[Argument, Argument]]:
    """Each parameter, with the one of `other` that would receive the same value."""
    by_place = dict(enumerate(each for each in other.parameters if each.passing is not Passing.KEYWORD_ONLY))
    by_name = {each.name: each for each in other.parameters}
    pairs = []
    for place, own in enumerate(overload.parameters):
        match = by_name.get(own.name) if own.passing is Passing.KEYWORD_ONLY else by_place.get(place)
        if match and (match.passing is Passing.VARIADIC) == (own.passing is Passing.VARIADIC):
            pairs.append((own, match))
    return pairs


def _given_alike(own: Argument, other: Argument) -> bool:
    """Whether `other` can be given, or left out, in every way that `own` can."""
    by_keyword = own.passing in (Passing.EITHER, Passing.KEYWORD_ONLY)
    if by_keyword and (own.name != other.name or other.passing is Passing.POSITIONAL_ONLY):
        return False
    return own.required or not other.required
