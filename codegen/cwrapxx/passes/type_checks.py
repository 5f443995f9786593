"""Refuses types that are used where they can't work."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from cwrapxx.faults import Faults
from cwrapxx.model import Builtin, CallKind, Class, Direction, Extension, Form, Function, Overload, Role, Type

_UNHASHABLE = (Form.LIST, Form.SET, Form.DICT, Form.ARRAY)


def check_types(extension: Extension, faults: Faults) -> Extension:
    @functools.cache
    def problems(type_: Type, direction: Direction) -> list[str]:
        parts = extension.reach([(type_, direction)])
        top = {(type_, direction), (type_.optional_of, direction)}
        return [each for part in parts for each in _part_problems(*part, part in top, extension)]

    for type_, direction, position in extension.slots():
        for problem in problems(type_, direction):
            faults.add(position, problem)
    for overload in extension.overloads():
        for problem in _overload_problems(overload, extension):
            faults.add(overload.position, problem)
    for owner in (declared for module in extension.modules for declared in module.classes):
        for method in owner.methods:
            for problem in _virtual_problems(method, owner):
                faults.add(method.position, problem)
    return extension


def _part_problems(type_: Type, direction: Direction, on_top: bool, extension: Extension) -> Iterator[str]:
    argument_only = extension.builtin_of(type_) is Builtin.BUFFER
    if argument_only if direction is Direction.OUT else type_.form is Form.ITERATOR:
        yield f"{type_.name or type_.form.value} can't be {direction.value}"
    if type_.form in (Form.DICT, Form.SET) and type_.items[0].form in _UNHASHABLE:
        yield f"a {type_.items[0].form.value} is not hashable, so it can't be a key; use a tuple"
    if type_.form not in (Form.SHARED, Form.UNIQUE):
        return
    if (held := extension.class_of(type_.items[0])) is None:
        yield f"{type_.form.value}[T] takes a declared class"
    elif held.unique != (type_.form is Form.UNIQUE):
        yield f"{type_.form.value}[{held.name}] needs the class to have 'holder: {type_.form.value.lower()}'"
    elif type_.form is Form.UNIQUE and direction is Direction.IN and not on_top:
        yield "Unique[T] can't be taken from inside a container"


def _overload_problems(overload: Overload, extension: Extension) -> Iterator[str]:
    result = overload.result
    returned = overload.return_type
    if result.keep_alive and not (extension.class_of(returned.core) or extension.has_array(returned)):
        yield "only a result of a declared class, or an array, can keep others alive"
    if result.ownership and not (extension.has_class(returned) or extension.has_array(returned)):
        yield "'ownership' is for a result that holds a declared class or an array"
    if result.ownership == "take" and extension.has_array(returned):
        yield "an array takes over a container that is returned by value, and needs no 'ownership: take'"
    if result.same_as and overload.filled:
        yield f"a signature that returns '{result.same_as}' can't have 'result' arguments"
    if result.ends_iteration and not overload.returned:
        yield "'__next__' needs 'returns': the type of the items"
    if overload.release_gil:
        used = [(each.type, Direction.IN) for each in overload.with_role(Role.INPUT)]
        parts = extension.reach([*used, (returned, Direction.OUT)])
        if any(extension.builtin_of(part) is Builtin.OBJECT for part, _ in parts):
            yield "'object' needs the GIL, so it doesn't go with 'release_gil'"


def _virtual_problems(method: Function, owner: Class) -> Iterator[str]:
    if not method.virtual:
        return
    for overload in method.overloads:
        is_plain = all(each.role in (Role.INPUT, Role.RESULT) and not each.passed_as for each in overload.arguments)
        is_converted = is_plain and not overload.result.same_as and not overload.result.status
        if overload.call.kind is not CallKind.METHOD or not is_converted or overload.defined_if:
            yield "a virtual method must be one C++ member whose arguments and result are all converted"
    if owner.final:
        yield f"'{owner.name}' is final, so nothing could override this"
