"""The things that an extension declares."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cwrapxx.faults import Position
from cwrapxx.model.signatures import CallKind, Language, Overload, Role
from cwrapxx.model.types import Array, Builtin, Direction, Form, Type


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


@dataclass(frozen=True, kw_only=True)
class Extension:
    modules: tuple[Module, ...]
    """The extension's own module comes first, and each parent before its submodules."""
    records: tuple[Record | Alias, ...]

    @property
    def name(self) -> str:
        return self.modules[0].name

    @cached_property
    def types(self) -> Mapping[str, NamedType]:
        declared: list[NamedType] = [*self.records]
        for module in self.modules:
            declared += [*module.enums, *module.classes, *module.imported]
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

    def enum_of(self, type_: Type) -> Enum | None:
        found = self.types.get(type_.name)
        return found if isinstance(found, Enum) else None

    def builtin_of(self, type_: Type) -> Builtin | None:
        found = self.types.get(type_.name)
        return found.builtin if isinstance(found, Record) else None

    def array_of(self, type_: Type) -> Array | None:
        alias = self.types.get(type_.name)
        return alias.target.array if isinstance(alias, Alias) else type_.array

    def parts_of(self, type_: Type) -> set[Type]:
        """The type and all that it is made of."""
        return {part for part, _ in self.reach([(type_, Direction.IN)])}

    def has_class(self, type_: Type) -> bool:
        return any(map(self.class_of, self.parts_of(type_)))

    def has_array(self, type_: Type) -> bool:
        return any(part.form is Form.ARRAY for part in self.parts_of(type_))

    def size_names(self, overload: Overload) -> list[str]:
        """The names in the shapes of its arrays that have a value before the call."""

        def names_in(*types: Type) -> list[str]:
            return [name for type_ in types if (array := self.array_of(type_.core)) for name in array.names]

        given = overload.with_role(Role.INPUT, Role.OUTPUT)
        wanted = names_in(*(each.type for each in overload.arguments), overload.result.type)
        known = [name for name, _ in overload.where] + names_in(*(each.type for each in given))
        known += [each.name for each in given if self.builtin_of(each.type) is Builtin.INTEGER]
        return [name for name in dict.fromkeys(known) if name in wanted]

    def ancestry(self, name: str) -> list[Class]:
        """A class and then its ancestors, nearest first."""
        return [found for each in self.lineage(name) if (found := self.class_of(Type(each)))]

    def is_pickled(self, name: str) -> bool:
        return any(each.picklable or each.method("__reduce__") for each in self.ancestry(name))

    def gains_copy_methods(self, name: str) -> bool:
        """Whether a class is the first in its line to get `__copy__` and `__deepcopy__` unasked."""
        declared, *ancestors = self.ancestry(name)
        if declared.copyable is False or declared.destructor or declared.origin or self.is_pickled(name):
            return False
        own = (each for each in ancestors if not each.origin)
        return not any(each.method("__copy__") or each.copyable is not False for each in own)

    def virtual_methods(self, name: str) -> list[Function]:
        """Those that a Python subclass may override, each as the nearest class declares it."""
        found: dict[str, Function] = {}
        for owner in self.ancestry(name):
            found = {method.name: method for method in owner.methods if method.virtual} | found
        return list(found.values())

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
                for overload in (each for method in declared.methods if method.virtual for each in method.overloads):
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
