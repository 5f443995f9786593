"""The values of default arguments."""

from __future__ import annotations

import ctypes
import functools
import re
from collections.abc import Callable
from typing import Any

from clang.cindex import Cursor, Type, TypeKind, conf

from cwrapxx.scanning.facts import Default

_INTEGER, _REAL = 1, 2
_MADE_FROM_NOTHING = re.compile(r"([\w:<>,]+)(?:\(\)|\{\})")
_PLAIN_TEXT = re.compile(r'(?:(?P<maker>[\w:]+)[({])?"(?P<text>(?:[^"\\]|\\[nrt"\\])*)"[)}]?')
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def default_of(parameter: Cursor) -> Default | None:
    text = "".join(token.spelling for token in parameter.get_tokens())
    text = re.sub(r"^[^=]*=", "", text) if "=" in text else ""
    expressions = [child for child in parameter.get_children() if child.kind.is_expression()]
    if not text or not expressions:
        return None
    literal = _PLAIN_TEXT.fullmatch(text)
    if literal and _short_name(literal["maker"] or "string") in ("string", *_names(parameter.type)):
        return Default(text, re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), literal["text"]))
    return Default(text, _number(parameter), is_empty=_is_empty(text, parameter.type))


def _is_empty(text: str, type_: Type) -> bool:
    """`optional<int> = 0` and `const Base& = Derived()` are not."""
    names = _names(type_)
    if text in ("0", "NULL", "nullptr"):
        return _referent(type_).kind != TypeKind.RECORD or bool(names & {"shared_ptr", "unique_ptr", "function"})
    if text in ("nullopt", "std::nullopt"):
        return "optional" in names
    made = _MADE_FROM_NOTHING.fullmatch(text)
    return text == "{}" or (made is not None and _short_name(made[1]) in names)


def _referent(type_: Type) -> Type:
    canonical = type_.get_canonical()
    is_reference = canonical.kind in (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)
    return canonical.get_pointee() if is_reference else canonical


def _names(type_: Type) -> set[str]:
    """With and without typedefs."""
    return {_short_name(type_.spelling), _short_name(_referent(type_).spelling)}


def _short_name(spelling: str) -> str:
    words = re.findall(r"\w+", re.sub(r"<.*>|\bconst\b", "", spelling))
    return words[-1] if words else ""


@functools.cache
def _function(name: str, result: Any, argument: Any = ctypes.c_void_p) -> Callable[[object], Any]:
    """A part of libclang's C interface that its Python package doesn't wrap."""
    return ctypes.CFUNCTYPE(result, argument)((f"clang_{name}", conf.lib))


def _number(variable: Cursor) -> int | float | None:
    result = _function("Cursor_Evaluate", ctypes.c_void_p, Cursor)(variable)
    if not result:
        return None
    kind = _function("EvalResult_getKind", ctypes.c_int)(result)
    value: int | float | None = None
    if kind == _REAL:
        value = _function("EvalResult_getAsDouble", ctypes.c_double)(result)
    elif kind == _INTEGER and _function("EvalResult_isUnsignedInt", ctypes.c_uint)(result):
        value = _function("EvalResult_getAsUnsigned", ctypes.c_ulonglong)(result)
    elif kind == _INTEGER:
        value = _function("EvalResult_getAsLongLong", ctypes.c_longlong)(result)
    _function("EvalResult_dispose", None)(result)
    return value
