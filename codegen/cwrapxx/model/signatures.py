"""One signature of a function: what Python passes, what C++ is called, and what comes back."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass

from cwrapxx.faults import Position
from cwrapxx.model.types import NONE, Direction, Form, Type


class Passing(enum.IntEnum):
    """How Python gives an argument, in the order that the kinds appear in a signature."""

    POSITIONAL_ONLY = enum.auto()
    EITHER = enum.auto()
    VARIADIC = enum.auto()
    KEYWORD_ONLY = enum.auto()


class Role(enum.Enum):
    INPUT = "given by Python and passed to C++"
    EXTRA = "given by Python, but not passed"
    CONSTANT = "hidden; its value is passed"
    RESULT = "hidden; a variable that C++ fills, and that is returned"
    OUTPUT = "hidden; a part of `out`, which C++ fills"
    RECORD = "hidden; an object that is told the call's name and arguments"


@dataclass(frozen=True, kw_only=True)
class Argument:
    name: str
    variable: str
    """Its name in inline C++."""
    position: Position
    type: Type = NONE
    role: Role = Role.INPUT
    passing: Passing = Passing.EITHER
    default: str | None = None
    """Python source."""
    doc: str = ""
    aliases: tuple[str, ...] = ()
    cpp_type: str = ""
    passed_as: str = ""
    value: str = ""
    """C++: a constant's value, a result's first value, or the place of an output. For a record, the call's name."""
    recorded: bool = True
    sizes: bool = False
    holds_outputs: bool = False
    """It is `out`, so C++ must write into the caller's own objects."""
    allocate: str = ""
    fits: str = ""
    like: str = ""

    @property
    def required(self) -> bool:
        return self.default is None and self.passing is not Passing.VARIADIC


class CallKind(enum.Enum):
    FUNCTION = enum.auto()
    METHOD = enum.auto()
    CONSTRUCTOR = enum.auto()
    EXPRESSION = enum.auto()
    NOTHING = enum.auto()


@dataclass(frozen=True)
class Call:
    kind: CallKind
    target: str = ""
    """The C++ function, member, class or expression."""


@dataclass(frozen=True, kw_only=True)
class Result:
    type: Type = NONE
    doc: str = ""
    same_as: str = ""
    """`self` or an argument, which is returned as the same Python object."""
    ownership: str = ""
    keep_alive: tuple[str, ...] = ()
    ends_iteration: bool = False
    """C++ gives an optional, and an empty one raises StopIteration."""


@dataclass(frozen=True, kw_only=True)
class Overload:
    position: Position
    call: Call
    arguments: tuple[Argument, ...] = ()
    """In the order of the C++ call, hidden ones included."""
    result: Result = Result()
    receiver: str = ""
    """The class of `self`. A stateless form has one too, and takes it from its first argument."""
    doc: str = ""
    before: str = ""
    after: str = ""
    release_gil: bool = False
    keep_alive: tuple[str, ...] = ()
    defined_if: str = ""
    c: str = "true"
    c_name: str = ""

    @property
    def parameters(self) -> tuple[Argument, ...]:
        """The arguments that Python sees."""
        return self.with_role(Role.INPUT, Role.EXTRA)

    @property
    def returned(self) -> tuple[Type, ...]:
        own = () if self.result.type == NONE else (self.result.type,)
        return own + tuple(argument.type for argument in self.with_role(Role.RESULT))

    @property
    def return_type(self) -> Type:
        returned = self.returned or (NONE,)
        return returned[0] if len(returned) == 1 else Type.of(Form.TUPLE, *returned)

    def with_role(self, *roles: Role) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.role in roles)

    def slots(self) -> Iterator[tuple[Type, Direction, Position]]:
        """Every type whose values are converted."""
        for argument in self.parameters:
            yield argument.type, Direction.IN, argument.position
        if not self.result.same_as:
            yield self.return_type, Direction.OUT, self.position
