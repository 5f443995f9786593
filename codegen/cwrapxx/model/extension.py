"""A whole extension, and the questions that need more than one of its declarations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from cwrapxx.faults import Position
from cwrapxx.model.api import Alias, Class, Declaration, Enum, ExceptionClass, Function, Module, NamedType, Record
from cwrapxx.model.signatures import Overload, Role
from cwrapxx.model.types import Array, Builtin, Direction, Form, Type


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

    def parts_of(self, type_: Type) -> frozenset[Type]:
        """The type and all that it is made of."""
        if type_ not in self._known_parts:
            self._known_parts[type_] = frozenset(part for part, _ in self.reach([(type_, Direction.IN)]))
        return self._known_parts[type_]

    @cached_property
    def _known_parts(self) -> dict[Type, frozenset[Type]]:
        return {}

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
        if not wanted:
            return []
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
