"""Variadic sizes: `view((2, 3))` gains the form `view(2, 3)`."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Faults, fault
from cwrapxx.model import Alias, Argument, Extension, Form, Overload, Passing, Record


def expand_sizes(extension: Extension, faults: Faults) -> Extension:
    def expand(overload: Overload) -> tuple[Overload, ...]:
        if not any(argument.sizes for argument in overload.arguments):
            return (overload,)
        return (overload, *faults.each(_spread, [(overload, extension)]))

    return extension.map_overloads(expand)


def _spread(overload: Overload, extension: Extension) -> Overload:
    sizes, *others = (argument for argument in overload.arguments if argument.sizes)
    if others or any(argument.passing is Passing.VARIADIC for argument in overload.arguments):
        raise fault(sizes.position, "a signature has only one argument with 'sizes' or 'variadic'")
    alias = extension.types.get(sizes.type.name)
    listed = alias.target if isinstance(alias, Alias) else sizes.type
    item = extension.types.get(listed.items[0].name) if listed.form is Form.LIST else None
    if not (isinstance(item, Record) and item.bounds):
        raise fault(sizes.position, "'sizes' needs a list of whole numbers, such as list[int]")
    place = overload.arguments.index(sizes)
    spread = replace(sizes, passing=Passing.VARIADIC, default=None, aliases=())
    later: list[Argument] = [replace(each, passing=Passing.KEYWORD_ONLY) for each in overload.arguments[place + 1 :]]
    return replace(overload, arguments=(*overload.arguments[:place], spread, *later))
