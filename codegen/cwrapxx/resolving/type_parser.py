"""From the text of a type to a `Type`."""

from __future__ import annotations

import ast
from collections.abc import Collection, Mapping

from cwrapxx import limits
from cwrapxx.faults import DeclarationError, Text, fault, suggest
from cwrapxx.model import Form, Type
from cwrapxx.resolving.array_types import parse_array
from cwrapxx.resolving.python_syntax import alternatives, bracketed, parse_expression

GENERICS = {
    "list": "list[T]",
    "set": "set[T]",
    "dict": "dict[K, V]",
    "tuple": "tuple[A, B]",
    "Callable": "Callable[[A], R]",
    "Iterator": "Iterator[T]",
    "Shared": "Shared[T]",
    "Unique": "Unique[T]",
}
_OTHER_SPELLINGS = {
    "Any": "object", "Dict": "dict[K, V]", "List": "list[T]", "Mapping": "dict[K, V]", "Optional": "T | None",
    "NDArray": "NDArray[float32, 2]", "ndarray": "NDArray[float32, 2]",
    "Sequence": "list[T]", "Tuple": "tuple[A, B]", "Union": "A | B", "double": "float", "float64": "float",
    "long": "int", "null": "None", "size_t": "size", "string": "str", "vector": "list[T]", "void": "None",
}  # fmt: skip


class TypeParser:
    def __init__(self, names: Collection[str], aliases: Mapping[str, Text]) -> None:
        """`aliases` are replaced by what they stand for, while `names` are kept."""
        self._names = names
        self._aliases = aliases
        self._expanding: list[str] = []
        self._parsed: dict[str, Type] = {}

    def parse(self, text: Text, variables: Mapping[str, Type] | None = None) -> Type:
        if variables:
            return self._parse(text, variables)
        if text not in self._parsed:
            self._parsed[text] = self._parse(text, {})
        return self._parsed[text]

    def knows(self, name: str) -> bool:
        return name in self._names or name in self._aliases or name in GENERICS

    def _parse(self, text: Text, variables: Mapping[str, Type]) -> Type:
        if (node := parse_expression(text)) is None:
            raise self._malformed(text)
        parsed = self._convert(node, text, variables)
        check_size(parsed, text, {})
        return parsed

    def _convert(self, node: ast.expr, text: Text, variables: Mapping[str, Type]) -> Type:
        def convert(*nodes: ast.expr) -> list[Type]:
            return [self._convert(each, text, variables) for each in nodes]

        if len(members := alternatives(node)) > 1:
            distinct = list(dict.fromkeys(convert(*members)))
            return Type.of(Form.UNION, *distinct) if len(distinct) > 1 else distinct[0]
        if not isinstance(node, ast.Subscript):
            name = ast.unparse(node)
            return variables.get(name) or self._named(name, text)
        match ast.unparse(node.value), bracketed(node):
            case "tuple", [item, ast.Constant(value=dots)] if dots is ...:
                return Type.of(Form.OPEN_TUPLE, *convert(item))
            case "tuple", [_, *_] as items:
                return Type.of(Form.TUPLE, *convert(*items))
            case "dict", [key, item]:
                return Type.of(Form.DICT, *convert(key, item))
            case "Callable", [ast.List(elts=arguments), result]:
                return Type.of(Form.CALLABLE, *convert(*arguments, result))
            case "list" | "set" | "Iterator" | "Shared" | "Unique" as generic, [item]:
                return Type.of(Form(generic), *convert(item))
            case generic, _ if generic in self._names or generic in self._aliases:
                raise fault(text.position, f"'{generic}' takes nothing in brackets")
            case "NDArray", items:
                return Type(form=Form.ARRAY, array=parse_array(items, text, variables))
            case generic, _:
                raise self._unknown(generic, text)
        raise self._malformed(text)

    def _named(self, name: str, text: Text) -> Type:
        if name in self._names:
            return Type(name)
        if name not in self._aliases:
            raise self._unknown(name, text)
        if name in self._expanding:
            raise fault(
                text.position, f"the alias '{name}' is recursive, so it needs 'cpp': the C++ type that holds it"
            )
        if len(self._expanding) > limits.EXPRESSION_DEPTH:
            raise fault(text.position, f"aliases are nested more than {limits.EXPRESSION_DEPTH} levels deep")
        self._expanding.append(name)
        try:
            return self.parse(self._aliases[name])
        finally:
            self._expanding.pop()

    def _unknown(self, name: str, text: Text) -> DeclarationError:
        if name in GENERICS:
            return fault(text.position, f"write '{name}' as {GENERICS[name]}")
        if name in _OTHER_SPELLINGS:
            return fault(text.position, f"unknown type '{name}'; write {_OTHER_SPELLINGS[name]}")
        advice = suggest(name, [*self._names, *self._aliases, *GENERICS])
        return fault(text.position, f"unknown type '{name}'{advice or '; declare it under classes, enums or types'}")

    @staticmethod
    def _malformed(text: Text) -> DeclarationError:
        if "=" in text:
            return fault(text.position, f"{text[:80]!r} is not a type; give a default as {{type: T, default: VALUE}}")
        return fault(text.position, f"{text[:80]!r} is not a type; spell types as in Python, such as list[int] | None")


def check_size(type_: Type, text: Text, expansions: Mapping[str, Type]) -> None:
    """Aliases made of aliases can grow a short text into a huge type."""
    level, parts = [type_], 0
    for _ in range(limits.EXPRESSION_DEPTH):
        if (parts := parts + len(level)) > limits.TYPE_PARTS:
            break
        level = [item for each in level for item in _inside(each, expansions)]
        if not level:
            return
    bounds = f"{limits.TYPE_PARTS} parts or {limits.EXPRESSION_DEPTH} levels"
    raise fault(text.position, f"with its aliases expanded, this type has more than {bounds}")


def _inside(type_: Type, expansions: Mapping[str, Type]) -> tuple[Type, ...]:
    return (expansions[type_.name],) if type_.name in expansions else type_.items
