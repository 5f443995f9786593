"""Names and comments in the header. C has one namespace, so every name is claimed here."""

from __future__ import annotations

import re
from collections.abc import Iterable

from cwrapxx.faults import Position, fault
from cwrapxx.model import CallKind, Extension, Module

# C's keywords and macros beyond those of C++, and the types that the header uses.
_RESERVED = re.compile(r"restrict|typeof(_unqual)?|complex|imaginary|noreturn|I|_[A-Z_]\w*|(size|u?int\d+)_t")
_JOINS_NEXT_LINE = re.compile(r"(\\|\?\?/)\s*$")


class Names:
    def __init__(self, extension: Extension) -> None:
        self._root = extension.modules[0]
        self.prefix = _declared_prefix(self._root) or self._root.public_name.replace(".", "_")
        self._claimed: dict[str, str] = {}
        calls = (overload.call for overload in extension.overloads())
        wrapped = [call.target for call in calls if call.kind is CallKind.FUNCTION]
        wrapped += [
            name for module in extension.modules for each in module.classes for name in (each.cpp, each.destructor)
        ]
        self._wrapped = {name.removeprefix("::") for name in wrapped}
        self.error = self.claim(f"{self.prefix}_error", "the type of errors", self._root.position)
        self.claim(f"{self.error}_free", "the function that frees errors", self._root.position)

    def prefix_of(self, module: Module) -> str:
        return _declared_prefix(module) or self.prefix + module.name.removeprefix(self._root.name).replace(".", "_")

    def claim(self, name: str, meaning: str, position: Position) -> str:
        if name in self._wrapped:
            raise fault(position, f"the C name '{name}' is also one of the wrapped library's; set another 'c_prefix'")
        if self._claimed.setdefault(name, meaning) != meaning:
            advice = "use 'c_name', or an alias with 'cpp' for a type"
            raise fault(position, f"the C name '{name}' is already that of {self._claimed[name]}; {advice}")
        return name


def _declared_prefix(module: Module) -> str:
    return next((source.c_prefix for source in module.sources if source.c_prefix), "")


def flat(name: str) -> str:
    """C has no nested names."""
    return name.replace(".", "_")


def unused(name: str, taken: Iterable[str]) -> str:
    """A name for a parameter or a field."""
    others = set(taken)
    if _RESERVED.fullmatch(name):
        name += "_"
    while name in others:
        name += "_"
    return name


def comment(*paragraphs: str) -> list[str]:
    """Line comments, in which only the end of a line can mean anything to a compiler."""
    lines = "\n\n".join(filter(None, paragraphs)).splitlines()
    return [f"// {line}".rstrip() + (" //" if _JOINS_NEXT_LINE.search(line) else "") for line in lines]
