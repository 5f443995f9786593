"""Python and C each see only what is declared for them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from cwrapxx.model.api import Declaration, Function, Module
from cwrapxx.model.extension import Extension
from cwrapxx.model.signatures import Language, Overload

D = TypeVar("D", bound=Declaration)


def seen_from(language: Language, extension: Extension) -> Extension:
    def kept(declarations: Iterable[D]) -> tuple[D, ...]:
        return tuple(each for each in declarations if language in each.languages & each.source.languages)

    def functions(given: Iterable[Function]) -> tuple[Function, ...]:
        found = ((each, tuple(one for one in each.overloads if language in one.languages)) for each in given)
        return tuple(_with(each, left) for each, left in found if left and language in each.source.languages)

    def pruned(module: Module) -> Module:
        classes = tuple(
            replace(each, methods=functions(each.methods), properties=kept(each.properties))
            for each in kept(module.classes)
        )
        # A stateless form goes with its class.
        gone = {each.name for each in module.classes} - {each.name for each in classes}
        own = (
            _with(each, tuple(one for one in each.overloads if one.receiver not in gone)) for each in module.functions
        )
        return replace(
            module,
            enums=kept(module.enums),
            exceptions=kept(module.exceptions),
            classes=classes,
            functions=functions(own),
            constants=kept(module.constants),
            imported=kept(module.imported),
        )

    return replace(extension, modules=tuple(map(pruned, extension.modules)))


def _with(function: Function, overloads: tuple[Overload, ...]) -> Function:
    return function if len(overloads) == len(function.overloads) else replace(function, overloads=overloads)
