"""Reads the pickles that TorchScript writes as plain data.

Python's unpickler isn't used: even with its imports restricted, a few bytes can make it take all memory.
"""

import pickletools
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False, repr=False)
class Node:
    """A class or function that the pickle names, or a call of one. Nothing is imported or called."""

    name: str
    arguments: tuple[Any, ...] = ()
    attributes: dict[str, Any] = field(default_factory=dict)


STORAGE = "storage"

_LITERALS = frozenset({"BINUNICODE", "BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT"})
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}


def parse(pickled: bytes) -> Any:
    stack: list[Any] = []
    marks: list[int] = []
    memo: dict[Any, Any] = {}

    def take(start: int) -> tuple[Any, ...]:
        taken, stack[start:] = tuple(stack[start:]), []
        return taken

    for opcode, argument, _ in pickletools.genops(pickled):
        match opcode.name:
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "BINPUT" | "LONG_BINPUT":
                memo[argument] = stack[-1]
            case name if name in _LITERALS:
                stack.append(argument)
            case name if name in _CONSTANTS:
                stack.append(_CONSTANTS[name])
            case "MARK":
                marks.append(len(stack))
            case "TUPLE":
                stack.append(take(marks.pop()))
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(take(-int(opcode.name[-1])))
            case "GLOBAL":
                stack.append(Node(str(argument)))
            case "REDUCE" | "NEWOBJ":
                function, arguments = take(-2)
                stack.append(Node(function.name, arguments))
            case "BINPERSID":
                stack.append(Node(STORAGE, stack.pop()))
            case "BUILD":
                attributes = stack.pop()
                stack[-1].attributes = attributes
            case "EMPTY_DICT":
                stack.append({})
            case "SETITEMS":
                pairs = take(marks.pop())
                # Hashing a deeply nested key would overflow the C stack, and only attributes' names matter.
                stack[-1].update(pair for pair in zip(pairs[::2], pairs[1::2], strict=True) if type(pair[0]) is str)
            case "EMPTY_LIST":
                stack.append([])
            case "APPENDS":
                values = take(marks.pop())
                stack[-1].extend(values)
            case "PROTO" | "STOP":
                pass
            case name:
                raise ValueError(f"its pickle has the instruction {name}, which TorchScript never writes")
    return stack.pop()
