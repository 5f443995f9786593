"""The changes between two versions of an API, and which of them can break a caller."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from cwrapxx.backends.annotations import Annotations
from cwrapxx.model import (
    NONE,
    Alias,
    Class,
    Constant,
    Declaration,
    Direction,
    Enum,
    EnumValue,
    ExceptionClass,
    Extension,
    Form,
    Function,
    Language,
    Module,
    NamedType,
    Overload,
    Property,
    Record,
    Type,
    Virtual,
)
from cwrapxx.model.languages import seen_from
from cwrapxx.model.specificity import Specificity

Member = Module | Declaration | EnumValue
Finding = tuple[bool, str]
"""Whether it breaks callers, and what it is."""


class Change(NamedTuple):
    name: str
    breaking: bool
    description: str

    def __str__(self) -> str:
        return f"{'breaking' if self.breaking else 'compatible'}: {self.name}: {self.description}"


def compare(old: Extension, new: Extension) -> list[Change]:
    comparison = _Comparison(seen_from(Language.PYTHON, old), seen_from(Language.PYTHON, new))
    return sorted(set(comparison.changes()), key=lambda change: (not change.breaking, change))


class _Version:
    def __init__(self, extension: Extension, types: dict[str, NamedType]) -> None:
        self.extension = extension
        self.annotations = Annotations(extension)
        self.members = dict(self._members())
        self._types = types
        types |= extension.types

    def _members(self) -> Iterator[tuple[str, Member]]:
        for module in self.extension.modules:
            yield module.public_name, module
            for name, declared in _spelled(module.public_name, [*module.members, *module.enums, *module.classes]):
                yield name, declared
                if isinstance(declared, Enum):
                    yield from ((f"{name}.{value.name}", value) for value in declared.values)
                # Inherited members count, so that moving one to a base is no change.
                for ancestor in reversed(self.extension.lineage(declared.name) if isinstance(declared, Class) else []):
                    if owner := self.extension.class_of(Type(ancestor)):
                        methods = (each for each in owner.methods if owner is declared or each.name != "__init__")
                        yield from _spelled(name, [*methods, *owner.properties])

    def comparable(self, overload: Overload) -> Overload:
        parameters = tuple(replace(each, type=self._comparable(each.type)) for each in overload.parameters)
        return replace(overload, arguments=parameters)

    def _comparable(self, type_: Type) -> Type:
        """Callers never see the name of a record or an alias, only what it means in Python."""
        declared = self.extension.types.get(type_.name)
        if isinstance(declared, Alias) and not declared.recursive:
            return self._comparable(declared.target)
        if isinstance(declared, Record) and not declared.builtin:
            self._types[f"<{declared.python}>"] = declared
            return Type(f"<{declared.python}>")
        return replace(type_, items=tuple(map(self._comparable, type_.items)))

    def results(self, type_: Type) -> set[str]:
        members = type_.items if type_.form is Form.UNION else (type_,)
        return {self.annotations.of(member, Direction.OUT) for member in members}


class _Comparison:
    def __init__(self, old: Extension, new: Extension) -> None:
        types: dict[str, NamedType] = {}
        self._old, self._new = _Version(old, types), _Version(new, types)
        self._specificity = Specificity(types)

    def changes(self) -> Iterator[Change]:
        old, new = self._old.members, self._new.members
        for name in old.keys() & new.keys():
            yield from (Change(name, *finding) for finding in self._member(old[name], new[name]))
        for name in old.keys() ^ new.keys():
            parent = name.rpartition(".")[0]
            if (parent in old) == (parent in new):
                must_override = isinstance(added := new.get(name), Function) and added.virtual is Virtual.PURE
                yield Change(name, name in old or must_override, "removed" if name in old else "added")

    def _member(self, old: Member, new: Member) -> Iterator[Finding]:
        if type(old) is not type(new):
            yield True, f"changed from {type(old).__name__.lower()} to {type(new).__name__.lower()}"
        elif isinstance(old, Function) and isinstance(new, Function):
            yield from self._function(old, new)
        elif isinstance(old, Property) and isinstance(new, Property):
            yield from self._result(old.getter.return_type, new.getter.return_type)
            yield from _ability("be set", bool(old.setter), bool(new.setter))
            yield from _ability("be used without an object", old.is_static, new.is_static)
            if old.setter and new.setter and not self._covers(new.setter, old.setter):
                yield True, "can no longer be set to every value that it could"
        elif isinstance(old, Constant) and isinstance(new, Constant):
            yield from self._result(old.type, new.type)
        elif isinstance(old, EnumValue) and isinstance(new, EnumValue) and old.cpp != new.cpp:
            yield True, f"stood for {old.cpp} and now stands for {new.cpp}"
        elif isinstance(old, Enum) and isinstance(new, Enum):
            yield from _ability("be combined with |", old.flags, new.flags)
            yield from _ability("be used as an int", old.integer, new.integer)
        elif isinstance(old, Class | ExceptionClass) and isinstance(new, Class | ExceptionClass):
            yield from self._class(old, new)

    def _class(self, old: Class | ExceptionClass, new: Class | ExceptionClass) -> Iterator[Finding]:
        before, after = self._old.extension.lineage(old.name)[1:], self._new.extension.lineage(new.name)[1:]
        for base in {*before, *after} - {"Exception"}:
            yield from _ability(f"stand for a {base}", base in before, base in after)
        if isinstance(old, Class) and isinstance(new, Class):
            yield from _ability("be subclassed", not old.final, not new.final)
            yield from _ability("be copied", old.copyable is not False, new.copyable is not False)
            yield from _ability("be hashed", not old.unhashable, not new.unhashable)
            yield from _ability("export a buffer", bool(old.buffer), bool(new.buffer))

    def _function(self, old: Function, new: Function) -> Iterator[Finding]:
        yield from _ability("be called without an object", not old.takes_self, not new.takes_self)
        yield from _ability("be overridden", bool(old.virtual), bool(new.virtual))
        for before in old.overloads:
            after = next((each for each in new.overloads if self._covers(each, before)), None)
            if after is None:
                yield True, f"no longer takes every call of {self._old.annotations.signature(before)}"
                continue
            yield from self._result(before.return_type, after.return_type)
            defaults = {name: each.default for each in after.parameters for name in (each.name, *each.aliases)}
            for each in before.parameters:
                if each.default not in (None, now := defaults.get(each.name, each.default)):
                    yield True, f"the default of '{each.name}' changed from {each.default} to {now}"
        for after in new.overloads:
            if not any(
                self._specificity.covers(self._old.comparable(each), self._new.comparable(after))
                for each in old.overloads
            ):
                yield False, f"now takes {self._new.annotations.signature(after)}"

    def _covers(self, new: Overload, old: Overload) -> bool:
        """As `Specificity.covers`, where an old keyword may live on as an alias."""
        names = {spelling: each.name for each in new.parameters for spelling in (each.name, *each.aliases)}
        renamed = tuple(replace(each, name=names.get(each.name, each.name)) for each in old.parameters)
        keeps_aliases = all(names.get(alias) == each.name for each in renamed for alias in each.aliases)
        narrow = self._old.comparable(replace(old, arguments=renamed))
        return keeps_aliases and self._specificity.covers(self._new.comparable(new), narrow)

    def _result(self, old: Type, new: Type) -> Iterator[Finding]:
        before, after = self._old.results(old), self._new.results(new)
        if before != after:
            is_narrower = all(before.intersection(self._new.extension.lineage(each)) for each in after)
            texts = self._old.annotations.of(old, Direction.OUT), self._new.annotations.of(new, Direction.OUT)
            yield old != NONE and not is_narrower, "gave {} and now gives {}".format(*texts)


def _spelled(parent: str, declarations: Iterable[Declaration]) -> Iterator[tuple[str, Declaration]]:
    for declared in declarations:
        for name in (declared.name, *declared.aliases):
            if not name.startswith("_") or name.endswith("__"):
                yield f"{parent}.{name}", declared


def _ability(action: str, before: bool, after: bool) -> Iterator[Finding]:
    if before != after:
        yield before, f"can {'no longer' if before else 'now'} {action}"
