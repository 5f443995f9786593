"""Refuses names of sizes that nothing could check."""

from __future__ import annotations

from collections.abc import Iterator

from cwrapxx.faults import Faults, Position
from cwrapxx.model import Builtin, Extension, Overload, Role, Type


def check_arrays(extension: Extension, faults: Faults) -> Extension:
    for overload in extension.overloads():
        for position, problem in _problems(overload, extension):
            faults.add(position, problem)
    return extension


def _problems(overload: Overload, extension: Extension) -> Iterator[tuple[Position, str]]:
    known = extension.size_names(overload)
    for name, _ in overload.where:
        if name not in known:
            yield overload.position, f"'where' gives the size '{name}', which no array here has"
    for argument in overload.arguments:
        if argument.name in known and extension.builtin_of(argument.type) is not Builtin.INTEGER:
            yield argument.position, f"'{argument.name}' is also the name of a size, so it must be a whole number"
        if argument.role is Role.INPUT and _has_hidden_names(argument.type, extension):
            yield argument.position, "an array inside another type can't share sizes; write _ for them"
        array = extension.array_of(argument.type)
        if array and argument.is_allocated and not argument.like:
            sizes = array.shape if array.shape is not None else [None]
            if not all(isinstance(size, int) or size in known for size in sizes):
                advice = "name sizes that an argument or 'where' gives, or add 'like'"
                yield argument.position, f"the shape of the output '{argument.name}' is not known; {advice}"


def _has_hidden_names(type_: Type, extension: Extension) -> bool:
    if extension.array_of(type_.core):
        return False
    return any(part.array and part.array.names for part in extension.parts_of(type_))
