"""Types and signatures in Python's terms, the same for stubs, docs and error messages."""

from __future__ import annotations

import ast
import builtins
import functools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from cwrapxx.model import (
    Alias,
    Argument,
    Array,
    Class,
    Direction,
    Enum,
    Extension,
    Form,
    Order,
    Overload,
    Passing,
    Record,
    Type,
)


class Symbol(NamedTuple):
    """Something that an annotation names, and where a stub gets it."""

    module: str
    name: str = ""
    """None for the module itself."""
    alias: str = ""

    @property
    def spelling(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]


STUB_ONLY = "<stub only>"
"""The module of what exists only in annotations, such as a recursive alias."""
TENSOR = Symbol(STUB_ONLY, "Tensor")
"""A protocol that a stub defines, for arrays that aren't NumPy's."""

_STRING_OR_NAME = re.compile(r"""[bB]?'(?:\\.|[^\\'])*'|[bB]?"(?:\\.|[^\\"])*"|(?<![.\w])([A-Za-z_]\w*)\b(?!=)""")
_CONTAINERS = {
    Form.LIST: (Symbol("collections.abc", "Sequence"), Symbol("builtins", "list")),
    Form.SET: (Symbol("collections.abc", "Set", "AbstractSet"), Symbol("builtins", "set")),
    Form.DICT: (Symbol("collections.abc", "Mapping"), Symbol("builtins", "dict")),
    Form.TUPLE: (Symbol("builtins", "tuple"),) * 2,
    Form.OPEN_TUPLE: (Symbol("builtins", "tuple"),) * 2,
    Form.CALLABLE: (Symbol("collections.abc", "Callable"),) * 2,
    Form.ITERATOR: (Symbol("collections.abc", "Iterator"),) * 2,
}


class Annotations:
    def __init__(self, extension: Extension, spell: Callable[[Symbol], str] | None = None) -> None:
        """A stub gives `spell`, which is told of every name that is written, and may choose another."""
        self._types = extension.types
        self._is_for_checkers = spell is not None
        self.spell = spell or (lambda symbol: symbol.spelling)
        self.of = functools.cache(self._of)
        self.recursive: dict[str, tuple[Alias, Direction]] = {}
        """The recursive aliases that have been written."""

    def _of(self, type_: Type, direction: Direction) -> str:
        if type_.form is Form.NAMED:
            return self._named(type_.name, direction)
        if type_.array:
            return self._checked_array(type_.array, direction) if self._is_for_checkers else _shown(type_.array)
        items = [self.of(*part) for part in type_.parts(direction)]
        if type_.form is Form.UNION:
            return " | ".join(dict.fromkeys(member for item in items for member in _members(item)))
        if type_.form in (Form.SHARED, Form.UNIQUE):
            return items[0]
        if type_.form is Form.CALLABLE:
            # Whatever a callback returns is dropped where C++ wants nothing.
            result = self.spell(Symbol("builtins", "object")) if items[-1] == "None" else items[-1]
            items = [f"[{', '.join(items[:-1])}]", result]
        if type_.form is Form.OPEN_TUPLE:
            items.append("...")
        as_argument, as_result = _CONTAINERS[type_.form]
        return f"{self.spell(as_argument if direction is Direction.IN else as_result)}[{', '.join(items)}]"

    def _checked_array(self, array: Array, direction: Direction) -> str:
        scalar = "bool_" if array.dtype == "bool" else array.dtype
        own = f"{self.spell(Symbol('numpy.typing', 'NDArray'))}[{self.spell(Symbol('numpy'))}.{scalar}]"
        return own if direction is Direction.OUT else f"{own} | {self.spell(TENSOR)} | {self.source('memoryview')}"

    def _declared(self, declared: Class | Enum) -> str:
        outermost, dot, rest = declared.name.partition(".")
        return self.spell(Symbol(declared.origin or declared.source.module, outermost)) + dot + rest

    def _named(self, name: str, direction: Direction) -> str:
        declared = self._types[name]
        if isinstance(declared, Record):
            text = (direction is Direction.OUT and declared.python_result) or declared.python
            return self.source(text, _imported(declared.imports))
        if not isinstance(declared, Alias):
            return self._declared(declared)
        if not declared.recursive:
            return self.of(declared.target, direction)
        spelling = self.spell(Symbol(STUB_ONLY, name if direction is Direction.IN else f"{name}Result"))
        self.recursive[spelling] = declared, direction
        return spelling

    def recursive_definitions(self) -> dict[str, str]:
        """What each recursive alias that has been written stands for."""
        defined: dict[str, str] = {}
        while missing := [name for name in self.recursive if name not in defined]:
            for name in missing:
                alias, direction = self.recursive[name]
                defined[name] = self.of(alias.target, direction)
        return defined

    def source(self, text: str, imported: Mapping[str, Symbol] | None = None) -> str:
        """Python source, with its names spelled as this place needs."""

        def respell(found: re.Match[str]) -> str:
            if (name := found[1]) is None or name in ("None", "True", "False"):
                return found[0]
            if imported and name in imported:
                return self.spell(imported[name])
            if isinstance(declared := self._types.get(name), Class | Enum):
                return self._declared(declared)
            return self.spell(Symbol("builtins", name)) if hasattr(builtins, name) else name

        return _STRING_OR_NAME.sub(respell, text)

    def of_parameter(self, parameter: Argument) -> str:
        type_ = parameter.type
        if parameter.passing is Passing.VARIADIC:
            alias = self._types.get(type_.name)
            type_ = (alias.target if isinstance(alias, Alias) else type_).items[0]
        return self.of(type_, Direction.IN)

    def parameters(self, overload: Overload, first: str = "") -> list[str]:
        def written(parameter: Argument) -> str:
            default = "" if parameter.default is None else f" = {self.source(parameter.default)}"
            return f"{parameter.name}: {self.of_parameter(parameter)}{default}"

        listed = with_markers(overload.parameters, written)
        return [first, *listed] if first else listed

    def signature(self, overload: Overload) -> str:
        return f"({', '.join(self.parameters(overload))}) -> {self.of(overload.return_type, Direction.OUT)}"


def with_markers(parameters: Iterable[Argument], write: Callable[[Argument], str]) -> list[str]:
    """The parameters, with `/` and `*` where their kinds change."""
    written = []
    last = Passing.EITHER
    for parameter in parameters:
        if last is Passing.POSITIONAL_ONLY and parameter.passing is not last:
            written.append("/")
        if parameter.passing is Passing.KEYWORD_ONLY and last < Passing.VARIADIC:
            written.append("*")
        written.append(f"*{write(parameter)}" if parameter.passing is Passing.VARIADIC else write(parameter))
        last = parameter.passing
    return [*written, "/"] if last is Passing.POSITIONAL_ONLY else written


def _shown(array: Array) -> str:
    """As it is declared, which says more than a type checker can use."""
    parts = [array.dtype]
    if array.shape and any(size is not None for size in array.shape):
        sizes = ["_" if size is None else str(size) for size in array.shape]
        parts.append(f"({', '.join(sizes)})" if len(sizes) > 1 else f"({sizes[0]},)")
    elif array.shape is not None:
        parts.append(str(len(array.shape)))
    if array.order is not Order.C:
        parts.append(array.order.value)
    if array.writable:
        parts.append("writable")
    return f"NDArray[{', '.join(parts)}]"


def introspectable(default: str) -> str:
    """Before Python 3.12, `inspect` loses the comma of a tuple of one, so such a default is shown as `...`."""
    return "..." if ",)" in _STRING_OR_NAME.sub("_", default) else default


def _members(annotation: str) -> list[str]:
    """The alternatives of a union, or else the annotation alone."""
    members = [""]
    for piece in annotation.split(" | "):
        members[-1] += piece
        if members[-1].count("[") > members[-1].count("]"):
            members[-1] += " | "
        else:
            members.append("")
    return members[:-1] if not members[-1] else [annotation]


@functools.cache
def _imported(imports: tuple[str, ...]) -> dict[str, Symbol]:
    symbols = []
    for statement in ast.parse("\n".join(imports)).body:
        if isinstance(statement, ast.ImportFrom):
            symbols += [Symbol(statement.module or "", each.name, each.asname or "") for each in statement.names]
        elif isinstance(statement, ast.Import):
            symbols += [Symbol(each.name, "", each.asname or "") for each in statement.names]
    return {symbol.spelling: symbol for symbol in symbols}
