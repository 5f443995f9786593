"""The values of default arguments."""

from __future__ import annotations

import ctypes
import functools
import re
from collections.abc import Callable
from typing import Any

from clang.cindex import Cursor, CursorKind, conf

from cwrapxx.scanning.facts import Default

_INTEGER, _REAL = 1, 2
_EMPTY = re.compile(r"0|NULL|nullptr|(std::)?nullopt|\{\}|[\w:<>,]+(\(\)|\{\})")
_PLAIN_TEXT = re.compile(r'(?:[\w:]+[({])?"((?:[^"\\]|\\[nrt"\\])*)"[)}]?')
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def default_of(parameter: Cursor) -> Default | None:
    text = "".join(token.spelling for token in parameter.get_tokens())
    text = re.sub(r"^[^=]*=", "", text) if "=" in text else ""
    expressions = [child for child in parameter.get_children() if child.kind.is_expression()]
    if not text or not expressions:
        return None
    if literal := _PLAIN_TEXT.fullmatch(text):
        return Default(text, re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), literal[1]))
    calls_function = any(
        each.kind == CursorKind.CALL_EXPR and each.referenced and each.referenced.kind != CursorKind.CONSTRUCTOR
        for each in expressions[-1].walk_preorder()
    )
    return Default(text, _number(parameter), is_empty=bool(_EMPTY.fullmatch(text)) and not calls_function)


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
