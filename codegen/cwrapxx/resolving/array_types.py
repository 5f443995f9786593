"""What is between the brackets of `NDArray[...]`."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence

from cwrapxx import limits
from cwrapxx.faults import Text, fault, suggest
from cwrapxx.model import Array, Order, Type
from cwrapxx.model.builtin_types import ARRAY_ELEMENTS

_ORDERS = {order.value: order for order in Order}


def parse_array(items: Sequence[ast.expr], text: Text, variables: Mapping[str, Type]) -> Array:
    first, *others = items or [ast.Constant(None)]
    name = ast.unparse(first)
    element = ARRAY_ELEMENTS.get(variables[name].name if name in variables else name)
    if element is None:
        raise fault(text.position, f"an array can't hold '{name}'{suggest(name, ARRAY_ELEMENTS, listing=True)}")
    has_shape = bool(others) and isinstance(others[0], ast.Constant | ast.Tuple | ast.List)
    shape = _shape(others.pop(0), text) if has_shape else None
    words = [ast.unparse(each) for each in others]
    for word in words:
        if word not in (*_ORDERS, "writable"):
            advice = "write NDArray[DTYPE, RANK or (SIZES), ...], where C, F, strided and writable may follow"
            raise fault(text.position, f"'{word}' means nothing in an array; {advice}")
    orders = [_ORDERS[word] for word in words if word in _ORDERS]
    if len(orders) > 1:
        raise fault(text.position, "an array has one order: C, F or strided")
    order = orders[0] if orders else Order.C
    return Array(dtype=element.dtype, element=element.cpp, shape=shape, order=order, writable="writable" in words)


def _shape(node: ast.expr, text: Text) -> tuple[int | str | None, ...]:
    match node:
        case ast.Constant(value=int(rank)) if rank <= limits.ARRAY_RANK:
            return (None,) * rank
        case ast.Tuple(elts=sizes) | ast.List(elts=sizes) if len(sizes) <= limits.ARRAY_RANK:
            return tuple(_size(each, text) for each in sizes)
    raise fault(text.position, f"an array's rank is a number up to {limits.ARRAY_RANK}, or its sizes, such as (n, 3)")


def _size(node: ast.expr, text: Text) -> int | str | None:
    match node:
        case ast.Constant(value=int(size)) if size < 2**63:
            return int(size)
        case ast.Name(id=name) if name.isascii():
            return None if name == "_" else name
    raise fault(text.position, f"'{ast.unparse(node)}' is not a size; write a number, a name, or _ for any")
