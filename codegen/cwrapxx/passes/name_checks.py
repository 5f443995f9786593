"""Refuses names that clash, or that refer to nothing."""

from __future__ import annotations

from collections.abc import Iterable

from cwrapxx import limits
from cwrapxx.faults import Faults, Position, suggest
from cwrapxx.model import Class, Declaration, Enum, Extension, Overload

Named = tuple[str, Position]


def check_names(extension: Extension, faults: Faults) -> Extension:
    def unique(noun: str, named: Iterable[Named]) -> None:
        first: dict[str, Position] = {}
        for name, position in named:
            if name in first:
                earlier, later = sorted([first[name], position])
                faults.add(later, f"{noun} '{name}' is already used at {earlier}")
            first[name] = position

    modules = extension.modules
    wrapped = [each for each in extension.types.values() if isinstance(each, Class | Enum)]
    unique("the public name", ((module.public_name, module.position) for module in modules))
    not_handles = (each for each in wrapped if not (isinstance(each, Class) and each.destructor))
    unique("the C++ type", ((_qualified(each), each.position) for each in not_handles))
    exceptions = [each for module in modules for each in module.new_exceptions]
    unique("the name", ((each.name, each.position) for each in (*wrapped, *exceptions)))
    for module in modules:
        submodules = [(each.name.rpartition(".")[2], each.position) for each in extension.submodules(module)]
        unique("the name", [*submodules, *_spellings(module.members)])
        for enum in module.enums:
            unique("the name", ((value.name, value.position) for value in enum.values))
        for declared in module.classes:
            unique("the name", _spellings([*declared.methods, *declared.properties, *module.nested_in(declared)]))
            _check_shown(declared, extension, faults)
    for overload in extension.overloads():
        unique("the argument name", _keywords(overload))
        if len(overload.parameters) > limits.ARGUMENTS:
            faults.add(overload.position, f"a signature has at most {limits.ARGUMENTS} arguments")
        if len({argument.variable for argument in overload.arguments}) < len(overload.arguments):
            unique("the argument name", ((argument.variable, argument.position) for argument in overload.arguments))
    return extension


def _qualified(declared: Class | Enum) -> str:
    namespace = declared.source.namespace
    return f"{namespace}::{declared.cpp.removeprefix(f'{namespace}::')}" if namespace else declared.cpp


def _spellings(declarations: Iterable[Declaration]) -> list[Named]:
    return [(name, each.position) for each in declarations for name in (each.short_name, *each.aliases)]


def _keywords(overload: Overload) -> list[Named]:
    return [(name, each.position) for each in overload.parameters for name in (each.name, *each.aliases)]


def _check_shown(declared: Class, extension: Extension, faults: Faults) -> None:
    if not declared.shown:
        return
    known = [name for owner in extension.ancestry(declared.name) for name, _ in _spellings(owner.properties)]
    for name in declared.shown:
        if name not in known:
            faults.add(declared.position, f"'repr' shows '{name}', which is no property or field{suggest(name, known)}")
