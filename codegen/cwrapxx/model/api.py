"""The things that an extension declares."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from dataclasses import dataclass

from cwrapxx.faults import Position
from cwrapxx.model.signatures import CallKind, Language, Overload
from cwrapxx.model.types import Builtin, Type


@dataclass(frozen=True, kw_only=True)
class Source:
    """One declaration file."""

    stem: str
    """The file's name as an identifier."""
    module: str = ""
    namespace: str = ""
    includes: tuple[str, ...] = ()
    on_import: str = ""
    record: str = ""
    one_unit: bool = False
    languages: Language = Language.BOTH
    c_prefix: str = ""


# For what the generator or a plugin declares.
_NOWHERE = Position("<built in>")
_NO_FILE = Source(stem="cwrapxx_builtin")


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    """That of a nested class or enum is `Outer.Inner`."""
    position: Position = _NOWHERE
    source: Source = _NO_FILE
    doc: str = ""
    examples: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    defined_if: str = ""
    languages: Language = Language.BOTH
    """A function's overloads each say so themselves."""

    @property
    def outer(self) -> str:
        """The class that it is nested in."""
        return self.name.rpartition(".")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


@dataclass(frozen=True, kw_only=True)
class Record(Declaration):
    """A type that is converted at the border. The built-in ones have a kind where others have snippets."""

    cpp: str
    python: str
    python_result: str = ""
    imports: tuple[str, ...] = ()
    converter_includes: tuple[str, ...] = ()
    check: str = ""
    unpack: str = ""
    wrap: str = ""
    allocate: str = ""
    fits: str = ""
    on_import: str = ""
    links_torch: bool = False
    builtin: Builtin | None = None
    also_takes: tuple[Builtin, ...] = ()
    """The kinds of types whose values are all valid as arguments of this one."""
    dtype: str = ""
    """NumPy's name for it, if an array can hold it."""
    bounds: tuple[int, int] | None = None
    """The least and greatest value of a whole number."""
    overflows_at: float = float("inf")
    writable: bool = False
    strided: bool = False
    gives_way: bool = False
    """A project may use its name for a type of its own."""
    c_type: Type | None = None
    c_unpack: str = ""
    c_wrap: str = ""


@dataclass(frozen=True, kw_only=True)
class Alias(Declaration):
    """A type expression with a C++ type of its own. Other aliases are replaced by what they stand for."""

    target: Type
    cpp: str
    recursive: bool = False


@dataclass(frozen=True, kw_only=True)
class EnumValue:
    name: str
    cpp: str
    position: Position
    doc: str = ""


@dataclass(frozen=True, kw_only=True)
class Enum(Declaration):
    cpp: str
    values: tuple[EnumValue, ...]
    flags: bool = False
    integer: bool = False
    origin: str = ""
    """The module of another extension that binds it."""

    @property
    def base(self) -> str:
        """Its base in Python's enum module."""
        return ("Int" if self.integer else "") + ("Flag" if self.flags else "Enum")


@dataclass(frozen=True, kw_only=True)
class ExceptionClass(Declaration):
    cpp: tuple[str, ...]
    bases: tuple[str, ...]
    """None where the name is that of a built-in exception."""
    message: str


@dataclass(frozen=True, kw_only=True)
class Constant(Declaration):
    type: Type
    cpp: str


class FunctionKind(enum.Enum):
    FUNCTION = enum.auto()
    METHOD = enum.auto()
    STATIC = enum.auto()
    INITIALIZER = enum.auto()
    OPERATOR = enum.auto()
    """A method that gives NotImplemented for an operand that it doesn't take."""


class Virtual(enum.Enum):
    IMPLEMENTED = enum.auto()
    PURE = enum.auto()


class Stateless(enum.Enum):
    ALSO = "also"
    ONLY = "only"


@dataclass(frozen=True, kw_only=True)
class Function(Declaration):
    overloads: tuple[Overload, ...]
    kind: FunctionKind = FunctionKind.FUNCTION
    wrapper: str = ""
    virtual: Virtual | None = None
    noexcept: bool = False
    """What its override raises must not reach C++."""
    stateless: Stateless | None = None
    stateless_doc: str = ""

    @property
    def takes_self(self) -> bool:
        return self.kind not in (FunctionKind.FUNCTION, FunctionKind.STATIC)

    @property
    def condition(self) -> str:
        """The preprocessor condition under which some overload exists."""
        conditions = list(dict.fromkeys(overload.defined_if for overload in self.overloads))
        if "" in conditions:
            return ""
        return conditions[0] if len(conditions) == 1 else " || ".join(f"({each})" for each in conditions)


@dataclass(frozen=True, kw_only=True)
class Property(Declaration):
    getter: Overload
    setter: Overload | None = None

    @property
    def is_field(self) -> bool:
        return self.getter.call.kind is CallKind.FIELD

    @property
    def is_static(self) -> bool:
        return not self.getter.receiver

    @property
    def accessors(self) -> tuple[Overload, ...]:
        return (self.getter, self.setter) if self.setter else (self.getter,)


@dataclass(frozen=True, kw_only=True)
class BufferExport:
    position: Position
    data: str
    shape: tuple[str, ...]
    strides: tuple[str, ...] = ()
    readonly: bool = False
    copy: bool = False


@dataclass(frozen=True, kw_only=True)
class Class(Declaration):
    cpp: str
    bases: tuple[str, ...] = ()
    final: bool = False
    unique: bool = False
    destructor: str = ""
    """The function that frees an opaque handle."""
    release_gil_in_destructor: bool = False
    abstract: bool = False
    copyable: bool | None = None
    """None where the declaration doesn't say."""
    holds: str = ""
    """C++ that calls `visit` with the Python objects that it holds, beyond those in its fields."""
    origin: str = ""
    """The module of another extension that binds it."""
    methods: tuple[Function, ...] = ()
    properties: tuple[Property, ...] = ()
    buffer: BufferExport | None = None
    picklable: bool = False
    shown: tuple[str, ...] = ()
    """The attributes that its repr shows."""

    def method(self, name: str) -> Function | None:
        return next((method for method in self.methods if method.name == name), None)

    @property
    def is_abstract(self) -> bool:
        return self.abstract or any(method.virtual is Virtual.PURE for method in self.methods)

    @property
    def unhashable(self) -> bool:
        """As in Python, equality without a hash forbids hashing."""
        return self.method("__eq__") is not None and self.method("__hash__") is None

    def overloads(self) -> Iterator[Overload]:
        for method in self.methods:
            yield from method.overloads
        for member in self.properties:
            yield from member.accessors


NamedType = Record | Alias | Enum | Class


@dataclass(frozen=True, kw_only=True)
class Module:
    name: str
    public_name: str
    position: Position
    sources: tuple[Source, ...]
    doc: str = ""
    examples: tuple[str, ...] = ()
    enums: tuple[Enum, ...] = ()
    exceptions: tuple[ExceptionClass, ...] = ()
    classes: tuple[Class, ...] = ()
    functions: tuple[Function, ...] = ()
    constants: tuple[Constant, ...] = ()
    imported: tuple[Class | Enum, ...] = ()
    """Types that other extensions bind."""

    @property
    def new_exceptions(self) -> tuple[ExceptionClass, ...]:
        return tuple(exception for exception in self.exceptions if exception.bases)

    @property
    def members(self) -> tuple[Declaration, ...]:
        declared = (*self.enums, *self.new_exceptions, *self.classes, *self.functions, *self.constants)
        return tuple(each for each in declared if not each.outer)

    def nested_in(self, outer: Class) -> tuple[Class | Enum, ...]:
        types: list[Class | Enum] = [*self.enums, *self.classes]
        return tuple(each for each in types if each.outer == outer.name)
