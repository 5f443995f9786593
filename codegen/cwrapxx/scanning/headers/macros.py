"""Macros that stand for a constant, or for a call."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from clang.cindex import Cursor, TokenKind

from cwrapxx.scanning.facts import Function

_NOT_IN_A_VALUE = {"{", "}", ";", "#", "##", ",", "[", "]"}


@dataclass(frozen=True)
class Macro:
    name: str
    parameters: list[str] | None
    body: list[str]

    @property
    def may_be_constant(self) -> bool:
        is_balanced = self.body.count("(") == self.body.count(")") and not _NOT_IN_A_VALUE & set(self.body)
        return self.parameters is None and bool(self.body) and is_balanced and not self.name.startswith("_")

    def as_function(self, functions: Mapping[str, Function]) -> Function | None:
        """For one that hands its arguments to a function, and adds some of its own."""
        target = functions.get(self.body[0]) if self.body[1:2] == ["("] and self.body[-1] == ")" else None
        if target is None or self.parameters is None or self.name in functions:
            return None
        passed = [re.sub(r"^\((\w+)\)$", r"\1", each) for each in _split(self.body[2:-1])]
        if len(passed) != len(target.parameters) or any(passed.count(each) != 1 for each in self.parameters):
            return None
        return replace(
            target,
            name=self.name,
            qualified=self.name,
            signature=f"#define {self.name}({', '.join(self.parameters)}) {''.join(self.body)}",
            parameters=tuple(replace(target.parameters[passed.index(each)], name=each) for each in self.parameters),
            is_counted=False,
        )


def read_macro(cursor: Cursor) -> Macro:
    name, *rest = (token for token in cursor.get_tokens() if token.kind != TokenKind.COMMENT)
    words = [re.sub(r"^\\\s+", "", token.spelling) for token in rest]
    if words[:1] != ["("] or rest[0].extent.start.offset != name.extent.end.offset:
        return Macro(name.spelling, None, words)
    end = words.index(")")
    return Macro(name.spelling, _split(words[1:end]), words[end + 1 :])


def _split(words: list[str]) -> list[str]:
    parts, depth = [""], 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += word
    return parts if words else []
