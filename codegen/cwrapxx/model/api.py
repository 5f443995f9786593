"""The things that an extension declares."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cwrapxx.faults import Position
from cwrapxx.model.signatures import Overload
from cwrapxx.model.types import Direction, Type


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
    c: str = "true"
    c_prefix: str = ""


# For what the generator or a plugin declares.
_NOWHERE = Position("<built in>")
_NO_FILE = Source(stem="cwrapxx_builtin")


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    position: Position = _NOWHERE
    source: Source = _NO_FILE
    doc: str = ""
    examples: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    includes: tuple[str, ...] = ()
    defined_if: str = ""
    c: str = "true"
    """Whether the C ABI has it: true, false or only. A function's overloads each say so themselves."""


@dataclass(frozen=True, kw_only=True)
class Record(Declaration):
    """A type that is converted at the border. The built-in ones name a converter where others have snippets."""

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
    converter: str = ""
    """A converter in the runtime. `{}` in it stands for the C++ type."""
    bounds: tuple[int, int] | None = None
    """The least and greatest value of a whole number."""
    argument_only: bool = False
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


@dataclass(frozen=True, kw_only=True)
class Function(Declaration):
    overloads: tuple[Overload, ...]
    kind: FunctionKind = FunctionKind.FUNCTION
    wrapper: str = ""
    virtual: str = ""
    stateless: str = ""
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
    methods: tuple[Function, ...] = ()
    properties: tuple[Property, ...] = ()
    buffer: BufferExport | None = None
    picklable: bool = False
    shown: tuple[str, ...] = ()
    """The attributes that its repr shows."""

    def method(self, name: str) -> Function | None:
        return next((method for method in self.methods if method.name == name), None)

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

    @property
    def new_exceptions(self) -> tuple[ExceptionClass, ...]:
        return tuple(exception for exception in self.exceptions if exception.bases)

    @property
    def members(self) -> tuple[Declaration, ...]:
        return (*self.enums, *self.new_exceptions, *self.classes, *self.functions, *self.constants)


@dataclass(frozen=True, kw_only=True)
class Extension:
    modules: tuple[Module, ...]
    """The extension's own module comes first, and each parent before its submodules."""
    records: tuple[Record | Alias, ...]
    in_c: Extension | None = None
    """The extension as C sees it. The last pass sets this, and takes out what is for C only."""

    @property
    def name(self) -> str:
        return self.modules[0].name

    @cached_property
    def types(self) -> Mapping[str, NamedType]:
        declared: list[NamedType] = [*self.records]
        for module in self.modules:
            declared += [*module.enums, *module.classes]
        return {each.name: each for each in declared}

    @cached_property
    def exceptions(self) -> Mapping[str, ExceptionClass]:
        return {each.name: each for module in self.modules for each in module.new_exceptions}

    def module_of(self, declared: Declaration) -> Module:
        return next(module for module in self.modules if module.name == declared.source.module)

    def submodules(self, parent: Module) -> tuple[Module, ...]:
        return tuple(module for module in self.modules if module.name.rpartition(".")[0] == parent.name)

    def class_of(self, type_: Type) -> Class | None:
        found = self.types.get(type_.name)
        return found if isinstance(found, Class) else None

    def bases_of(self, name: str) -> tuple[str, ...]:
        declared = self.exceptions.get(name) or self.class_of(Type(name))
        return declared.bases if declared else ()

    def lineage(self, name: str) -> list[str]:
        """A class or an exception, and then its ancestors, nearest first."""
        found = [name]
        for each in found:
            found += [base for base in self.bases_of(each) if base not in found]
        return found

    def overloads(self) -> Iterator[Overload]:
        for module in self.modules:
            for function in module.functions:
                yield from function.overloads
            for declared in module.classes:
                yield from declared.overloads()

    def slots(self) -> Iterator[tuple[Type, Direction, Position]]:
        """Every type whose values are converted, with the way that they travel."""
        for overload in self.overloads():
            yield from overload.slots()
        for module in self.modules:
            for constant in module.constants:
                yield constant.type, Direction.OUT, constant.position
            for declared in module.classes:
                # An override in Python sees the same values going the other way.
                for overload in (method.overloads[0] for method in declared.methods if method.virtual):
                    yield from ((type_, way.opposite, position) for type_, way, position in overload.slots())

    def reach(self, roots: Iterable[tuple[Type, Direction]]) -> set[tuple[Type, Direction]]:
        """The given types and all that they are made of, through aliases too."""
        found: set[tuple[Type, Direction]] = set()
        waiting = list(roots)
        while waiting:
            if (current := waiting.pop()) not in found:
                found.add(current)
                type_, direction = current
                alias = self.types.get(type_.name)
                waiting += [(alias.target, direction)] if isinstance(alias, Alias) else type_.parts(direction)
        return found

    def map_functions(self, change: Callable[[Function], Function]) -> Extension:
        """A copy in which every function and method has been changed."""

        def changed(module: Module) -> Module:
            classes = tuple(replace(each, methods=tuple(map(change, each.methods))) for each in module.classes)
            return replace(module, classes=classes, functions=tuple(map(change, module.functions)))

        return replace(self, modules=tuple(map(changed, self.modules)))

    def map_overloads(self, expand: Callable[[Overload], Iterable[Overload]]) -> Extension:
        """A copy in which every overload has been replaced by any number of them."""

        def changed(function: Function) -> Function:
            overloads = tuple(new for old in function.overloads for new in expand(old))
            return function if overloads == function.overloads else replace(function, overloads=overloads)

        return self.map_functions(changed)
