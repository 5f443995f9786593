"""The Python names of C++ operators."""

from __future__ import annotations

import re

from cwrapxx.scanning.declaring.tree import Unsupported
from cwrapxx.scanning.facts import Function

ARITHMETIC = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "%": "mod", "&": "and", "|": "or", "^": "xor",
    "<<": "lshift", ">>": "rshift",
}  # fmt: skip
COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_BINARY = {
    **{symbol: f"__{stem}__" for symbol, stem in (ARITHMETIC | COMPARISONS).items()},
    **{f"{symbol}=": f"__i{stem}__" for symbol, stem in ARITHMETIC.items()},
    "[]": "__getitem__",
    "=": "assign",
    "++": "post_increment",
    "--": "post_decrement",
}
_UNARY = {
    "-": "__neg__",
    "+": "__pos__",
    "~": "__invert__",
    "bool": "__bool__",
    "!": "logical_not",
    "*": "dereference",
    "->": "pointee",
    "++": "increment",
    "--": "decrement",
}


def symbol_of(function: Function) -> str:
    """Empty for a function that is no operator. For a conversion it is the type."""
    found = re.match(r"operator\b\s*(.+)", function.name)
    return found[1] if found else ""


def method_name(symbol: str, operands: int) -> str:
    """`operands` doesn't count the object."""
    if symbol == "()":
        return "__call__"
    if name := (_BINARY if operands else _UNARY).get(symbol):
        return name
    if symbol[0].isalpha() and not operands:
        return "to_" + re.sub(r"\W+", "_", symbol.partition("<")[0].rpartition("::")[2]).strip("_")
    raise Unsupported("Python has no such operator")
