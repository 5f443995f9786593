"""The key `c`: Python and C each see only what is declared for them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from cwrapxx.faults import Faults
from cwrapxx.model import Declaration, Extension, Function, Module

D = TypeVar("D", bound=Declaration)


def split_languages(extension: Extension, faults: Faults) -> Extension:
    python = _without("only", extension)
    if hidden := extension.types.keys() - python.types.keys():
        uses = [(part.name, at) for type_, way, at in python.slots() for part, _ in python.reach([(type_, way)])]
        uses += [(base, each.position) for name, each in python.types.items() for base in python.bases_of(name)]
        for name, position in uses:
            if name in hidden:
                faults.add(position, f"'{name}' is for C only, so this needs 'c: only' too")
    return replace(python, in_c=_without("false", extension))


def _without(mark: str, extension: Extension) -> Extension:
    def kept(declarations: Iterable[D]) -> tuple[D, ...]:
        return tuple(each for each in declarations if mark not in (each.c, each.source.c))

    def functions(given: Iterable[Function]) -> tuple[Function, ...]:
        found = ((each, tuple(overload for overload in each.overloads if overload.c != mark)) for each in given)
        return tuple(replace(each, overloads=left) for each, left in found if left and each.source.c != mark)

    def pruned(module: Module) -> Module:
        classes = tuple(
            replace(each, methods=functions(each.methods), properties=kept(each.properties))
            for each in kept(module.classes)
        )
        # A stateless form goes with its class.
        gone = {each.name for each in module.classes} - {each.name for each in classes}
        own = (
            replace(each, overloads=tuple(one for one in each.overloads if one.receiver not in gone))
            for each in module.functions
        )
        return replace(
            module,
            enums=kept(module.enums),
            exceptions=kept(module.exceptions),
            classes=classes,
            functions=functions(own),
            constants=kept(module.constants),
        )

    return replace(extension, modules=tuple(map(pruned, extension.modules)))
