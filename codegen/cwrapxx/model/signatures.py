"""One signature of a function: what Python passes, what C++ is called, and what comes back."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from cwrapxx.faults import Position
from cwrapxx.model.types import NONE, Direction, Form, Type


class Language(enum.Flag):
    """Who sees a declaration."""

    PYTHON = enum.auto()
    C = enum.auto()
    BOTH = PYTHON | C


class Effect(enum.Enum):
    """What a call may do to an object, and so whether the object may be a read-only one."""

    INFERRED = "whatever the C++ allows"
    CONST = "nothing: C++ is given it as const"
    READS = "nothing, as the generator knows"
    WRITES = "change it"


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
    effect: Effect = Effect.INFERRED
    inout: bool = False
    invalidates: bool = False
    """Python gives its first value, C++ changes it, and it is returned."""
    is_allocated: bool = False
    """It is an output that the caller has left out."""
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
    FIELD = enum.auto()
    ASSIGNMENT = enum.auto()
    NOTHING = enum.auto()


@dataclass(frozen=True)
class Call:
    kind: CallKind
    target: str = ""
    """The C++ function, member, class, expression or field."""


@dataclass(frozen=True, kw_only=True)
class Status:
    """How to tell from a result that the call has failed. Its C++ sees the result as `status`."""

    position: Position
    ok: str
    message: str
    raises: tuple[tuple[str, str], ...]
    """Exceptions, each with its condition. The last has none."""
    type: Type = NONE
    """What the result is to the caller, where it is more than a status."""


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
    is_duplicate: bool = False
    """It is a copy of self, even where C++ gives a reference."""
    frozen: bool = False
    """It looks like a part of its owner but is a copy, so it must refuse changes."""
    read_only: bool = False
    """It is a field that Python may not set."""
    status: Status | None = None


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
    stores: tuple[str, ...] = ()
    """Arguments that are copied into self, which must keep alive whatever they point into."""
    sets_property: str = ""
    """The property whose setter this is. Self keeps alive what the latest value points into."""
    effect: Effect = Effect.INFERRED
    invalidates: bool = False
    """What was borrowed from self can no longer be used."""
    where: tuple[tuple[str, str], ...] = ()
    """Sizes of arrays, each with the C++ that gives it."""
    defined_if: str = ""
    languages: Language = Language.BOTH
    c_name: str = ""

    @cached_property
    def parameters(self) -> tuple[Argument, ...]:
        """The arguments that Python sees."""
        return self.with_role(Role.INPUT, Role.EXTRA)

    @cached_property
    def filled(self) -> tuple[Argument, ...]:
        """The arguments through which C++ gives results."""
        return tuple(argument for argument in self.arguments if argument.role is Role.RESULT or argument.inout)

    @property
    def returned(self) -> tuple[Type, ...]:
        own = () if self.result.type == NONE else (self.result.type,)
        return own + tuple(argument.type for argument in self.filled)

    @cached_property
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
