"""What the headers say, free of libclang and of any decision about Python."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field


class Kind(enum.Enum):
    VOID = enum.auto()
    NULL = enum.auto()
    BOOL = enum.auto()
    INTEGER = enum.auto()
    REAL = enum.auto()
    ENUM = enum.auto()
    RECORD = enum.auto()
    VIEW = enum.auto()
    """A class that is a pointer to characters and a size, as std::string_view is."""
    POINTER = enum.auto()
    REFERENCE = enum.auto()
    RVALUE = enum.auto()
    ARRAY = enum.auto()
    FUNCTION = enum.auto()
    OTHER = enum.auto()


@dataclass(frozen=True)
class CppType:
    kind: Kind
    spelling: str
    """Without typedefs, and without its own `const`."""
    const: bool = False
    written: str = ""
    template: str = ""
    items: tuple[CppType, ...] = ()
    """What it points to, its template arguments, or a function's result and parameters."""
    size: int = 0
    """In bytes; for an array, in items."""
    signed: bool = False

    @property
    def target(self) -> CppType:
        return self.items[0]

    @property
    def referent(self) -> CppType:
        """Itself, without a reference."""
        return self.target if self.kind in (Kind.REFERENCE, Kind.RVALUE) else self

    @property
    def core(self) -> CppType:
        """Itself, without references and pointers."""
        return self.target.core if self.kind in (Kind.REFERENCE, Kind.RVALUE, Kind.POINTER) else self

    @property
    def is_byte(self) -> bool:
        return (self.kind is Kind.INTEGER and self.size == 1) or self.spelling == "std::byte"

    @property
    def is_c_string(self) -> bool:
        return self.kind is Kind.POINTER and self.target.spelling == "char" and self.target.const

    def points_to(self, *kinds: Kind) -> bool:
        return self.kind is Kind.POINTER and self.target.kind in kinds


@dataclass(frozen=True)
class Default:
    text: str
    value: int | float | str | None = None
    """Where the compiler can work it out."""
    is_empty: bool = False
    """It is a null pointer, or an object that is made from nothing."""


@dataclass(frozen=True)
class Parameter:
    name: str
    type: CppType
    default: Default | None = None


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    qualified: str
    doc: str = ""
    """The whole comment, as plain text."""


@dataclass(frozen=True, kw_only=True)
class Function(Declaration):
    signature: str
    """As a person would write it. It is unique, and changes whenever a caller could notice."""
    result: CppType
    parameters: tuple[Parameter, ...]
    is_constructor: bool = False
    is_static: bool = False
    is_const: bool = False
    is_virtual: bool = False
    is_pure: bool = False
    is_public: bool = True
    is_private: bool = False
    is_counted: bool = True
    """False for what the headers only imply, such as a default constructor."""
    symbol: str = ""
    """What the linker must find, if anything."""
    obstacle: str = ""
    """Why no binding could call it."""

    @property
    def slot(self) -> tuple[object, ...]:
        """The same for a virtual function and its overrides."""
        return self.name, self.is_const, *(each.type.spelling for each in self.parameters)


@dataclass(frozen=True, kw_only=True)
class Variable(Declaration):
    type: CppType
    is_static: bool = False


@dataclass(frozen=True, kw_only=True)
class NamedType(Declaration):
    outer: str = ""
    """The class that it is nested in."""


@dataclass(frozen=True, kw_only=True)
class Enumeration(NamedType):
    values: dict[str, int]
    is_scoped: bool


@dataclass
class Contents:
    """What an object holds, private members and their own members included."""

    pointees: set[str] = field(default_factory=set)
    """The types that it has plain pointers or references to. `const char` stands for any view of text."""
    values: set[str] = field(default_factory=set)
    movable: set[str] = field(default_factory=set)
    """The classes that it keeps in a container which moves them as it grows."""
    has_unique_items: bool = False


@dataclass(frozen=True, kw_only=True)
class Record(NamedType):
    is_complete: bool = True
    bases: tuple[str, ...] = ()
    ancestors: tuple[str, ...] = ()
    functions: tuple[Function, ...] = ()
    variables: tuple[Variable, ...] = ()
    contents: Contents = field(default_factory=Contents)
    is_abstract: bool = False
    is_final: bool = False
    is_destructible: bool = False
    is_copyable: bool = False
    has_virtual_destructor: bool = False
    has_trivial_destructor: bool = False
    destructor_may_delete: bool = False
    item: CppType | None = None
    """What iterating over it gives."""


@dataclass
class Library:
    records: dict[str, Record] = field(default_factory=dict)
    enums: dict[str, Enumeration] = field(default_factory=dict)
    functions: list[Function] = field(default_factory=list)
    constants: list[Variable] = field(default_factory=list)
    typedefs: dict[str, CppType] = field(default_factory=dict)
    macros: set[str] = field(default_factory=set)
    """The names of those that take arguments."""
    templates: list[Function] = field(default_factory=list)
    """The public members of class templates that no typedef instantiates."""
    has_definitions: bool = False
    """A header defines a function without `inline`."""
