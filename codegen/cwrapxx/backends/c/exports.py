"""Which functions the library has, and their names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from cwrapxx.backends.c.layouts import Layouts
from cwrapxx.backends.c.names import Names, flat
from cwrapxx.model import (
    Argument,
    Call,
    CallKind,
    Class,
    Declaration,
    Extension,
    Function,
    FunctionKind,
    Module,
    Overload,
    Passing,
    Result,
    Role,
    Type,
)

# These only serve protocols of Python.
_PROTOCOLS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__", "__deepcopy__")


@dataclass(frozen=True)
class Export:
    name: str
    declaration: Declaration
    overload: Overload
    owner: Class | None = None

    @property
    def constructs(self) -> bool:
        return isinstance(self.declaration, Function) and self.declaration.kind is FunctionKind.INITIALIZER

    @property
    def inputs(self) -> tuple[Argument, ...]:
        return self.overload.with_role(Role.INPUT, Role.OUTPUT)

    @property
    def condition(self) -> str:
        found = (self.owner.defined_if if self.owner else "", self.declaration.defined_if, self.overload.defined_if)
        conditions = [each for each in dict.fromkeys(found) if each]
        return " && ".join(f"({each})" for each in conditions) if len(conditions) > 1 else "".join(conditions)


def exports(extension: Extension, names: Names, layouts: Layouts) -> Iterator[Export]:
    for module in extension.modules:
        for declared in module.classes:
            yield from _members(declared, f"{names.prefix}_{flat(declared.name)}", extension, layouts)
        yield from _module_functions(module, names.prefix_of(module), extension, layouts)


def _members(owner: Class, prefix: str, extension: Extension, layouts: Layouts) -> Iterator[Export]:
    for method in owner.methods:
        is_protocol = method.name in _PROTOCOLS or (method.name == "__repr__" and owner.shown)
        if not is_protocol and not _is_private(method):
            yield from _overloads(method, method.overloads, prefix, owner, layouts)
    for member in owner.properties:
        if not _is_private(member):
            yield Export(f"{prefix}_{member.name}", member, member.getter, owner)
            if member.setter:
                yield Export(f"{prefix}_set_{member.name}", replace(member, doc=""), member.setter, owner)
    for base in filter(extension.types.__contains__, extension.lineage(owner.name)[1:]):
        doc = f"Another handle of the same object, for the functions of {base}."
        cast = Declaration(name=base, position=owner.position, source=owner.source, doc=doc)
        overload = _expression("self", Result(type=Type(base), ownership="borrow"), cast)
        yield Export(f"{prefix}_as_{flat(base)}", cast, replace(overload, receiver=owner.name), owner)


def _module_functions(module: Module, prefix: str, extension: Extension, layouts: Layouts) -> Iterator[Export]:
    for function in module.functions:
        # In C, a stateless form would be the twin of its method.
        owners = [extension.class_of(Type(each.receiver)) for each in function.overloads]
        own = [
            each
            for each, owner in zip(function.overloads, owners, strict=True)
            if not (owner and owner.method(function.name))
        ]
        if not _is_private(function):
            yield from _overloads(function, own, prefix, None, layouts)
    for constant in module.constants:
        if not _is_private(constant):
            overload = _expression(constant.cpp, Result(type=constant.type), constant)
            yield Export(f"{prefix}_{constant.name}", constant, overload)


def _overloads(
    function: Function, overloads: Iterable[Overload], prefix: str, owner: Class | None, layouts: Layouts
) -> Iterator[Export]:
    plain = "new" if function.name == "__init__" else function.name.removeprefix("__").removesuffix("__")
    groups: dict[str, list[Export]] = defaultdict(list)
    for overload in sorted(overloads, key=lambda each: each.position):
        is_spread = any(each.sizes and each.passing is Passing.VARIADIC for each in overload.arguments)
        if not is_spread and overload.call.kind is not CallKind.NOTHING:
            name = f"{prefix}_{overload.c_name or plain}"
            if overload.with_role(Role.OUTPUT):
                name += "_out"
            groups[name].append(Export(name, function, overload, owner))
    for name, group in groups.items():
        suffixes = [tuple(each.name for each in export.inputs) for export in group]
        if len(set(suffixes)) < len(group):
            suffixes = [tuple(map(layouts.name, _distinguishing_types(each))) for each in group]
        for export, suffix in zip(group, suffixes, strict=True):
            yield replace(export, name="_".join([name, *suffix])) if len(group) > 1 else export


def _distinguishing_types(export: Export) -> list[Type]:
    types = [each.type for each in export.inputs]
    is_stateless = export.overload.receiver and not export.owner
    return [Type(export.overload.receiver), *types] if is_stateless else types


def _is_private(declaration: Declaration) -> bool:
    return declaration.name.startswith("_") and not declaration.name.endswith("__")


def _expression(code: str, result: Result, declaration: Declaration) -> Overload:
    return Overload(position=declaration.position, call=Call(CallKind.EXPRESSION, code), result=result)
