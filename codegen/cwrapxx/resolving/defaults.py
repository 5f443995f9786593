"""From a default as it was typed to Python source for a value of the argument's type."""

from __future__ import annotations

import ast
import cmath
import keyword
import math
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta

from cwrapxx.faults import DeclarationError, Position, Text, fault, suggest
from cwrapxx.model import NONE, Alias, Builtin, Class, Enum, Form, NamedType, Record, Type
from cwrapxx.reading.decoding import TRUTH
from cwrapxx.reading.yaml_tree import ListNode, MapNode, Node, is_blank
from cwrapxx.resolving.python_syntax import parse_expression

_NONE_WORDS = ("None", "null", "~")
_TEXTS = (Builtin.TEXT, Builtin.PATH)
_BINARIES = (Builtin.BYTES, Builtin.BUFFER)
_PLAIN_SYNTAX = (ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Call, ast.keyword, ast.Load, ast.UnaryOp, ast.USub)


class Defaults:
    def __init__(self, types: Mapping[str, NamedType], short_names: Mapping[str, Type]) -> None:
        self._types = types
        self._short_names = short_names
        self._refused: dict[tuple[int, Type], tuple[Node, DeclarationError]] = {}

    def source(self, node: Node, type_: Type) -> str:
        # Remembering failures keeps a deep value of a recursive union from being tried exponentially often.
        if (id(node), type_) not in self._refused:
            try:
                return self._source(node, type_)
            except DeclarationError as error:
                self._refused[id(node), type_] = node, error
        raise self._refused[id(node), type_][1]

    def _source(self, node: Node, type_: Type) -> str:
        if is_blank(node):
            raise fault(node.position, 'the default is missing; write "" for empty text, or None')
        declared = self._types.get(type_.core.name if type_.form is not Form.UNION else "")
        if isinstance(declared, Alias):
            return self.source(node, declared.target)
        if type_.form is Form.UNION:
            return self._union(node, type_)
        if isinstance(declared, Record) and declared.builtin in (None, Builtin.OBJECT):
            return self._anything(node)
        if isinstance(declared, Enum) and isinstance(node, Text):
            return _members(node, declared)
        if _is_word(node, "None") and type_ != NONE:
            raise fault(node.position, "the default is None, so the type needs '| None'; quote \"None\" to mean text")
        if type_.array:
            raise fault(node.position, "an array has no default but None; declare it with '| None'")
        if declared is None:
            return self._container(node, type_)
        if not isinstance(node, Text) or isinstance(declared, Enum):
            raise _misfit(node, f"a single {declared.name}")
        return _scalar(node, declared) if isinstance(declared, Record) else self._instance(node, declared)

    def _union(self, node: Node, union: Type) -> str:
        # Text fits anything that was typed, so it is the last resort, unless quotes ask for it.
        quoted = isinstance(node, Text) and not node.plain
        members = sorted(union.items, key=lambda item: (self._kind(item) in (*_TEXTS, *_BINARIES)) != quoted)
        if NONE in members and _is_word(node, *_NONE_WORDS):
            return "None"
        refusals = []
        for member in sorted(members, key=lambda item: self._kind(item) is Builtin.REAL and _is_whole(node)):
            try:
                return self.source(node, member)
            except DeclarationError as error:
                refusals += [error] if member != NONE else []
        raise refusals[0] if len(refusals) == 1 else _misfit(node, "any type of the union")

    def _kind(self, type_: Type) -> Builtin | None:
        return record.builtin if isinstance(record := self._types.get(type_.name), Record) else None

    def _container(self, node: Node, type_: Type) -> str:
        if isinstance(node, Text) and (parsed := parse_expression(node)):
            node = _as_node(parsed, node.position)
        match type_.form, node:
            case Form.DICT, MapNode(items=pairs):
                key_type, item_type = type_.items
                return _dict((self.source(key, key_type), self.source(item, item_type)) for key, item in pairs.items())
            case Form.TUPLE, ListNode(items=items) if len(items) == len(type_.items):
                return _tuple(list(map(self.source, items, type_.items)))
            case Form.LIST | Form.OPEN_TUPLE | Form.SET, ListNode(items=items):
                sources = [self.source(item, type_.items[0]) for item in items]
                if type_.form is Form.SET:
                    return f"{{{', '.join(sources)}}}" if sources else "set()"
                return f"[{', '.join(sources)}]" if type_.form is Form.LIST else _tuple(sources)
        raise _misfit(node, f"a tuple of {len(type_.items)}" if type_.form is Form.TUPLE else f"a {type_.form.value}")

    def _instance(self, text: Text, declared: Class) -> str:
        expression = parse_expression(text)
        for node in ast.walk(expression) if expression else ():
            if isinstance(node, ast.Name) and node.id in self._short_names:
                node.id = self._short_names[node.id].name
        if isinstance(expression, ast.Call) and self._is_plain(expression):
            return ast.unparse(expression)
        raise _misfit(text, f"a {declared.name}; write a call with literal arguments, such as {declared.name}()")

    def _anything(self, node: Node) -> str:
        if isinstance(node, ListNode):
            return f"[{', '.join(map(self._anything, node.items))}]"
        if isinstance(node, MapNode):
            return _dict((self._anything(key), self._anything(item)) for key, item in node.items.items())
        if _is_word(node, *_NONE_WORDS, "true", "false"):
            return {"true": "True", "false": "False"}.get(node, "None")
        expression = parse_expression(node) if node.plain else None
        return ast.unparse(expression) if expression and self._is_plain(expression) else repr(node)

    def _is_plain(self, expression: ast.expr) -> bool:
        """Whether it has only literals, and declared classes and enums with their public members."""

        def allowed(node: ast.AST) -> bool:
            if isinstance(node, ast.Name):
                return isinstance(self._types.get(node.id), Class | Enum)
            if isinstance(node, ast.Attribute):
                return isinstance(node.value, ast.Name | ast.Attribute) and not node.attr.startswith("_")
            return isinstance(node, _PLAIN_SYNTAX)

        return all(map(allowed, ast.walk(expression)))


def _scalar(text: Text, record: Record) -> str:
    if record.builtin in _TEXTS:
        return repr(text)
    if record.builtin in _BINARIES and not record.writable:
        return repr(text.encode())
    if record.builtin is Builtin.NONE and _is_word(text, *_NONE_WORDS):
        return "None"
    if record.builtin is Builtin.BOOL and text.lower() in TRUTH:
        return repr(TRUTH[text.lower()])
    if record.bounds and _is_whole(text):
        if not record.bounds[0] <= int(text, 0) <= record.bounds[1]:
            raise _misfit(text, f"{record.name}, which is from {record.bounds[0]} to {record.bounds[1]}")
        return repr(int(text, 0))
    if record.builtin is Builtin.REAL:
        return _real(text, record)
    if record.builtin is Builtin.COMPLEX:
        return _complex(text, record)
    if record.builtin is Builtin.DURATION:
        return _duration(text)
    raise _misfit(text, f"{record.name}; write a plain literal")


def _real(text: Text, record: Record) -> str:
    try:
        value = float(text.lower().replace(".inf", "inf").replace(".nan", "nan"))
    except ValueError:
        raise _misfit(text, record.name) from None
    if not math.isfinite(value):
        return f"float('{value}')"
    if abs(value) >= record.overflows_at:
        raise _misfit(text, record.name)
    return repr(value)


def _complex(text: Text, record: Record) -> str:
    try:
        value = complex(text.replace(" ", ""))
    except ValueError:
        raise _misfit(text, record.name) from None
    return f"complex({value.real!r}, {value.imag!r})" if cmath.isfinite(value) else f"complex('{value}')"


def _duration(text: Text) -> str:
    try:
        return f"timedelta(seconds={timedelta(seconds=float(text)).total_seconds()!r})"
    except (ValueError, OverflowError):
        raise _misfit(text, "timedelta; write a number of seconds") from None


def _members(text: Text, enum: Enum) -> str:
    known = [value.name for value in enum.values]
    if enum.flags and text == "0":
        return f"{enum.name}(0)"
    if enum.origin:  # Only the other extension knows its members.
        known = [name for name in re.findall(r"\w+", text) if name.isidentifier() and not keyword.iskeyword(name)]
    sources = []
    for typed in text.split("|") if enum.flags else [text]:
        name = typed.strip().removeprefix(f"{enum.name}.").removeprefix(f"{enum.short_name}.")
        if (found := next((each for each in (name, f"{name}_") if each in known), None)) is None:
            raise fault(text.position, f"'{name}' is not a value of {enum.name}{suggest(name, known, listing=True)}")
        sources.append(f"{enum.name}.{found}")
    return " | ".join(sources)


def _as_node(expression: ast.expr, position: Position) -> Node:
    """A container that was written in Python's syntax, as if it had been YAML."""
    match expression:
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return ListNode(position, [_as_node(item, position) for item in items])
        case ast.Constant(value=str(text)):
            return Text(text, position, plain=False)
    return Text(ast.unparse(expression), position)


def _is_word(node: Node, *words: str) -> bool:
    return isinstance(node, Text) and node.plain and node in words


def _is_whole(node: Node) -> bool:
    try:
        return isinstance(node, Text) and isinstance(int(node, 0), int)
    except ValueError:
        return False


def _tuple(sources: list[str]) -> str:
    return f"({sources[0]},)" if len(sources) == 1 else f"({', '.join(sources)})"


def _dict(pairs: Iterable[tuple[str, str]]) -> str:
    return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}"


def _misfit(node: Node, expected: str) -> DeclarationError:
    shown = f" {node[:80]!r}" if isinstance(node, Text) else ""
    return fault(node.position, f"the default{shown} doesn't fit {expected}")
