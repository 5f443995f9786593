"""The stubs of functions and methods."""

from __future__ import annotations

from dataclasses import dataclass, replace

from cwrapxx.backends.annotations import Annotations, Symbol, introspectable
from cwrapxx.backends.docstrings import function_docstring
from cwrapxx.model import Direction, Function, FunctionKind, Overload

_LINE_LENGTH = 116
_OVERLOAD = Symbol("typing", "overload")


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: list[str]
    result: str
    decorators: list[str]
    doc: str = ""

    @property
    def is_long(self) -> bool:
        return len(f"def {self.name}({', '.join(self.parameters)}) -> {self.result}: ...") > _LINE_LENGTH


def function_stubs(function: Function, annotations: Annotations, *, abstract: bool = False) -> list[Definition]:
    # Overloads that differ only in C++, such as for int32 and int64, are one to a type checker.
    groups: dict[tuple[str, ...], list[Overload]] = {}
    for overload in function.overloads:
        groups.setdefault(tuple(_parameters(function, overload, annotations)), []).append(overload)
    decorators = [annotations.spell(_OVERLOAD)] if len(groups) > 1 else []
    if function.kind is FunctionKind.STATIC:
        decorators.append(annotations.source("staticmethod"))
    if abstract:
        decorators.append(annotations.spell(Symbol("abc", "abstractmethod")))
    return [
        Definition(
            function.name,
            list(parameters),
            " | ".join(dict.fromkeys(_result(function, overload, annotations) for overload in overloads)),
            decorators,
            function_docstring(function, overloads),
        )
        for parameters, overloads in groups.items()
    ]


def _parameters(function: Function, overload: Overload, annotations: Annotations) -> list[str]:
    if function.takes_self and function.name in ("__eq__", "__ne__"):
        return ["self", f"other: {annotations.source('object')}", "/"]
    shown = tuple(replace(each, default=each.default and introspectable(each.default)) for each in overload.parameters)
    return annotations.parameters(replace(overload, arguments=shown), "self" if function.takes_self else "")


def _result(function: Function, overload: Overload, annotations: Annotations) -> str:
    if function.takes_self and overload.result.same_as == "self":
        return annotations.spell(Symbol("typing_extensions", "Self"))
    return annotations.of(overload.return_type, Direction.OUT)
