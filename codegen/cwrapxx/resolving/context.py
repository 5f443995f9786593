"""What is known while the members of one file are resolved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from cwrapxx.faults import Faults, Text
from cwrapxx.model import NamedType, Source, Status, Type
from cwrapxx.resolving.type_parser import TypeParser


@dataclass(frozen=True, kw_only=True)
class Context:
    source: Source
    types: Mapping[str, NamedType]
    parser: TypeParser
    keyword_aliases: Mapping[str, tuple[str, ...]]
    statuses: Mapping[str, Status | None]
    """None for one that is faulty."""
    faults: Faults
    variables: Mapping[str, Type] = field(default_factory=dict)
    """The types that `for_each` has chosen, and nested types by their short names."""

    def type(self, text: Text) -> Type:
        return self.parser.parse(text, self.variables)

    def code(self, text: Text | None) -> str:
        """Inline C++, with the C++ type in place of each `$T`."""
        if text is None:
            return ""
        code: str = text
        for name in sorted(self.variables, key=len, reverse=True):
            if f"${name}" in code:
                code = code.replace(f"${name}", self.types[self.variables[name].name].cpp)
        return Text(code.strip(), text.position)
