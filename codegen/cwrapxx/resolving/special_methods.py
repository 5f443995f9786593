"""What Python's special methods mean when a declaration says no more."""

from __future__ import annotations

from dataclasses import replace

from cwrapxx.faults import Position, fault
from cwrapxx.model import NONE, Argument, Call, CallKind, Effect, Form, Overload, Passing, Result, Role, Type

_ARITHMETIC = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%", "and": "&", "or": "|", "xor": "^",
    "lshift": "<<", "rshift": ">>",
}  # fmt: skip
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_STEMS = (*_ARITHMETIC, "floordiv", "matmul", "pow")

OPERATORS = frozenset(
    [
        *(f"__{prefix}{stem}__" for stem in _STEMS for prefix in ("", "r", "i")),
        *(f"__{stem}__" for stem in _COMPARISONS),
    ]
)
_IN_PLACE = frozenset(f"__i{stem}__" for stem in _STEMS)
_EXPRESSIONS = {
    **{f"__{stem}__": f"self {symbol} {{0}}" for stem, symbol in (_ARITHMETIC | _COMPARISONS).items()},
    **{f"__r{stem}__": f"{{0}} {symbol} self" for stem, symbol in _ARITHMETIC.items()},
    **{f"__i{stem}__": f"self {symbol}= {{0}}" for stem, symbol in _ARITHMETIC.items()},
    "__neg__": "-self",
    "__pos__": "+self",
    "__invert__": "~self",
    "__bool__": "static_cast<bool>(self)",
    "__hash__": "std::hash<std::remove_cvref_t<decltype(self)>>()(self)",
    "__getitem__": "self[{0}]",
    "__setitem__": "self[{0}] = {1}",
}
_MEMBERS = {
    "__len__": "size",
    "__contains__": "contains",
    "__call__": "operator()",
    "__next__": "next",
    "__exit__": "close",
}
_COPIES = ("__copy__", "__deepcopy__")
_ARITY = {
    **{name: 1 for name in OPERATORS if "pow" not in name},
    **dict.fromkeys(("__getitem__", "__delitem__", "__contains__"), 1),
    **dict.fromkeys(("__neg__", "__pos__", "__invert__", "__abs__", "__bool__", "__hash__", "__len__"), 0),
    **dict.fromkeys(("__iter__", "__next__", "__enter__", "__repr__", "__str__", "__int__", "__float__"), 0),
    "__setitem__": 2,
    "__exit__": 3,
}
_RESULTS = {
    **{f"__{stem}__": "bool" for stem in (*_COMPARISONS, "bool", "contains")},
    **dict.fromkeys(("__len__", "__hash__", "__int__", "__index__"), "int"),
    **dict.fromkeys(("__repr__", "__str__"), "str"),
    "__float__": "float",
}


def is_special(name: str) -> bool:
    return len(name) > 4 and name.startswith("__") and name.endswith("__")


def implied_result(name: str, receiver: str) -> Result:
    if name in _IN_PLACE or name == "__enter__":
        return Result(type=Type(receiver), same_as="self")
    if name in _COPIES:
        return Result(type=Type(receiver))
    return Result(type=Type(_RESULTS.get(name, NONE.name)))


def implied_call(name: str, arguments: tuple[Argument, ...], result: Result, position: Position) -> Call:
    _check_arity(name, arguments, position)
    if name in _EXPRESSIONS:
        return Call(CallKind.EXPRESSION, _EXPRESSIONS[name].format(*(each.variable for each in arguments)))
    if name in _MEMBERS:
        return Call(CallKind.METHOD, _MEMBERS[name])
    if name in ("__iter__", "__enter__") and result.same_as == "self":
        return Call(CallKind.NOTHING)
    if name == "__iter__" and result.type.form is Form.ITERATOR:
        return Call(CallKind.EXPRESSION, "self")
    raise fault(position, f"C++ has no obvious meaning for '{name}'; give 'cpp' or 'expr'")


def adapted(name: str, overload: Overload) -> Overload:
    """The signature as Python's protocol for this method wants it."""
    _check_arity(name, overload.arguments, overload.position)
    arguments = overload.arguments
    if name == "__exit__" and not overload.parameters:
        arguments += tuple(_ignored(each, overload) for each in ("exc_type", "exc_value", "traceback"))
    if name == "__deepcopy__" and not overload.parameters:
        arguments += (_ignored("memo", overload),)
    if name == "__hash__" and overload.call.target == _EXPRESSIONS[name]:
        overload = replace(overload, effect=Effect.READS)
    if name in _ARITY:
        arguments = tuple(replace(each, passing=Passing.POSITIONAL_ONLY, aliases=()) for each in arguments)
    result = replace(overload.result, ends_iteration=name == "__next__", is_duplicate=name in _COPIES)
    return replace(overload, arguments=arguments, result=result)


def _ignored(name: str, overload: Overload) -> Argument:
    return Argument(name=name, variable=name, position=overload.position, type=Type("object"), role=Role.EXTRA)


def _check_arity(name: str, arguments: tuple[Argument, ...], position: Position) -> None:
    count = sum(argument.role is Role.INPUT for argument in arguments)
    if count != _ARITY.get(name, count) and (name, count) != ("__exit__", 0):
        raise fault(position, f"Python calls '{name}' with {_ARITY[name]} argument(s) besides self, not {count}")
