"""Parses the bits of Python in a declaration. Nothing is evaluated."""

from __future__ import annotations

import ast
import warnings

from cwrapxx import limits
from cwrapxx.faults import Text, fault


def parse_statement(text: Text) -> ast.stmt | None:
    """The one statement that the text holds, or None if it holds anything else."""
    if len(text) > limits.EXPRESSION_LENGTH:
        raise fault(text.position, f"a type or a default has at most {limits.EXPRESSION_LENGTH:,} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            body = ast.parse(" ".join(text.strip().splitlines())).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return body[0] if len(body) == 1 else None


def parse_expression(text: Text) -> ast.expr | None:
    statement = parse_statement(text)
    if not isinstance(statement, ast.Expr):
        return None
    level: list[ast.AST] = [statement.value]
    for _ in range(limits.EXPRESSION_DEPTH):
        if not (level := [child for node in level for child in _nested(node)]):
            return statement.value
    raise fault(text.position, f"a type or a default is nested at most {limits.EXPRESSION_DEPTH} levels deep")


def alternatives(node: ast.expr) -> list[ast.expr]:
    """The operands of `a | b | c`."""
    found = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        found.append(node.right)
        node = node.left
    return [node, *reversed(found)]


def bracketed(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _nested(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
        return alternatives(node)
    if isinstance(node, ast.Subscript):
        return [node.value, *bracketed(node)]
    children = (child.value if isinstance(child, ast.keyword) else child for child in ast.iter_child_nodes(node))
    return [child for child in children if isinstance(child, ast.expr)]
